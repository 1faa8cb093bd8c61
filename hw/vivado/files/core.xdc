# 220 MHz, for a core out of context. The board design needs no constraints of ours: it uses no pins, and
# the processing system and the MMCM declare their own clocks.
create_clock -name clk -period 4.545 [get_ports clk]
