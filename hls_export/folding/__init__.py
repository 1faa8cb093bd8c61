"""The cost model, and the search that sizes each operator with it."""
