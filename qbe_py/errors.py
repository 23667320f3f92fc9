"""The one exception that users are meant to read."""


class InputError(Exception):
    """Something that the user gave is wrong. The message names the file, the cause and the fix."""
