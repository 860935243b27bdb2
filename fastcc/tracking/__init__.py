"""A steady light for a stream of frames."""
