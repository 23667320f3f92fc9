"""What the tokenizers that learn from phone labels share (Saxena and Yegnanarayana, 2015)."""
