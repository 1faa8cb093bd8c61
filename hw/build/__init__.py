"""The build folder, for any board: writing it, building in it, and reading what is validly built there."""
