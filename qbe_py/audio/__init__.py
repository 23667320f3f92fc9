"""Finding and decoding audio files."""
