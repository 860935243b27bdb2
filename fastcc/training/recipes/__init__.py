"""How the bundled weights are made, with their simulators."""
