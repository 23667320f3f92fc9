"""Word times from sentence transcripts, and what they teach about a language's spelling."""
