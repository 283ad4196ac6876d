"""The one error that users are meant to see."""


class InputError(ValueError):
    """Input that cannot be used. The message says where, what, and what to do."""
