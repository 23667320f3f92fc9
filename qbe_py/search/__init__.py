"""Searching an archive: see docs/architecture.md."""
