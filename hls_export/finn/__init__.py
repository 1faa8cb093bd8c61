"""A run's networks as a project for stock FINN. See docs/finn.md."""
