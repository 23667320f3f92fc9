"""Running tokenizers over audio: fitting them on a sample, and storing their streams."""
