"""Automatic white balance on a CPU: estimate the colour of the light, and correct for it."""

from .lazy import attach

# The stub lists the names. Each loads at its first use: inference must not need SciPy, nor `--help` Numba.
__getattr__, __dir__, __all__ = attach(__name__, __file__)
