"""The error for a bad setting or input."""


class InputError(ValueError):
    """An error that the user can fix. The message is one line: the cause, then the remedy."""
