"""Training FFCC and IFFCC."""
