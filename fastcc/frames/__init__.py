"""Pixels in their own memory, and sampling them. All validation of pixels is here."""
