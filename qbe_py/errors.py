"""The exceptions that users are meant to read."""


class InputError(Exception):
    """Something that the user gave is wrong. The message names the file, the cause and the fix."""


class DamageError(InputError):
    """A file that qbe wrote is missing, damaged or out of date, and can be made again."""
