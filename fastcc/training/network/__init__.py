"""Training the networks over cells of samples."""
