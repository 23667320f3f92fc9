"""From a word as it is typed to the frames that are searched for."""
