"""Readers of time-aligned labels and of NIST's evaluation files."""
