"""One reader for each capture format, and the detection that picks it."""
