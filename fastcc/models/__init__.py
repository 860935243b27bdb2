"""Estimators, one file a method, and the model that holds them."""

from ..lazy import attach

# The stub lists the names. Each loads at its first use, so that the registry can be read without NumPy.
__getattr__, __dir__, __all__ = attach(__name__, __file__)
