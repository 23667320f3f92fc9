"""Spectral front ends."""
