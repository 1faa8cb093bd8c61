"""The `paper` preset: the published networks, and their training."""
