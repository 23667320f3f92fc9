"""Detection and rescoring."""
