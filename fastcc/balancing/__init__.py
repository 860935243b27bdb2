"""Correcting pixels for their light."""
