"""The one exception that bad input raises."""


class FastccError(ValueError):
    """Bad input. The message says what came and what would work."""
