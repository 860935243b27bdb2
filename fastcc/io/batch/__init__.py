"""Many files at once: listing them, planning outputs, and running the jobs."""

from ...lazy import attach

# The stub lists the names.
__getattr__, __dir__, __all__ = attach(__name__, __file__)
