"""Verilator and the cocotb benches."""
