"""Fixed-function steps around the networks, each defined once, in integers."""
