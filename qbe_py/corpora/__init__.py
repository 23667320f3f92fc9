"""Corpus layouts. Each reader gives a `Split`, so that nothing downstream knows a layout."""
