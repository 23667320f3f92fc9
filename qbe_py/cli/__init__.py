"""The qbe command: one module a subcommand."""
