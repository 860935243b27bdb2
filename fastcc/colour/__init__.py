"""Colour spaces, temperature, and what is known about a sensor."""
