"""The one error that users are meant to see."""


class InputError(Exception):
    """Input that we refuse. The message is one line naming the file, the cause and the remedy."""
