"""The marks file: a user's terms, their examples, and the hits that she has judged."""
