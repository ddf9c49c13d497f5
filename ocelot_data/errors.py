"""The error for a bad setting or input."""


class InputError(ValueError):
    """Something that the user can mend. The message is one line: the cause, then the way out."""
