"""Wordlists: many words in one recording, with pauses between them."""
