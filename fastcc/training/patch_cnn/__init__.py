"""Training the patch CNN."""
