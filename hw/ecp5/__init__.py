"""Bitstreams for Lattice's ECP5, from Yosys and nextpnr."""
