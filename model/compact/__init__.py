"""The `compact` preset: networks designed for hardware, and their training."""
