"""Resources and logic depth, from Yosys."""
