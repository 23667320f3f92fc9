"""Fixtures' builders and the slow, plain references that fast paths are held to."""
