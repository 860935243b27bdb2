"""A light for every pixel."""
