"""From the streamlined graph to a graph of our operators."""
