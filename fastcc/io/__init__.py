"""RAW, image and tuning files."""
