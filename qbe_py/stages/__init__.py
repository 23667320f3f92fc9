"""The workflow's side of the package: its plan, and its jobs as functions from files to files."""
