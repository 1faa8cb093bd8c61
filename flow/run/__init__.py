"""The run folder: its records, what is stale, and bringing it up to date."""
