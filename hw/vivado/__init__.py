"""The Vivado build folder, its runner and its reports."""
