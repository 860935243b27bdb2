"""Picture files, singly and in folders."""

from ..lazy import attach

# The stub lists the names. Each loads at its first use, with only the decoders that it needs.
__getattr__, __dir__, __all__ = attach(__name__, __file__)
