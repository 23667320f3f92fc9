"""Tokenizers turn speech into streams: one vector of posteriors or one embedding a frame."""
