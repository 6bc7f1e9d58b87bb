"""The one error that the command line turns into a message."""


class BenchError(Exception):
    """Names the thing that failed, the cause and the way out."""
