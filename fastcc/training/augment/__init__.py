"""Changes to users' own images that widen what they teach."""
