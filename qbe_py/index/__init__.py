"""An index of a folder of recordings: building it, keeping it up to date, and searching it."""
