// Stand-ins for the vendors' clock cells. Each passes its input on undivided, and locks after 20 cycles.

module lock_timer (input wire clk, output wire locked);
  int cycles = 0;
  always @(posedge clk) if (!locked) cycles <= cycles + 1;
  assign locked = cycles == 20;
endmodule

module IBUFDS (input wire I, IB, output wire O);
  assign O = I;
endmodule

module BUFG (input wire I, output wire O);
  assign O = I;
endmodule

module MMCME4_BASE #(
    parameter real CLKIN1_PERIOD = 0, CLKFBOUT_MULT_F = 0, CLKOUT0_DIVIDE_F = 0,
    parameter int DIVCLK_DIVIDE = 0
) (
    input wire CLKIN1, CLKFBIN, RST, PWRDWN,
    output wire CLKFBOUT, CLKOUT0, LOCKED
);
  assign {CLKFBOUT, CLKOUT0} = {1'b0, CLKIN1};
  lock_timer timer (CLKIN1, LOCKED);
endmodule

module EHXPLLL #(
    parameter CLKI_DIV = 0, CLKFB_DIV = 0, FEEDBK_PATH = "",
    parameter CLKOP_ENABLE = "", CLKOP_DIV = 0, CLKOP_CPHASE = 0, CLKOS_ENABLE = "", CLKOS_DIV = 0, CLKOS_CPHASE = 0
) (
    input wire CLKI, CLKFB, RST, STDBY, PLLWAKESYNC, ENCLKOP, ENCLKOS,
    input wire PHASESEL0, PHASESEL1, PHASEDIR, PHASESTEP, PHASELOADREG,
    output wire CLKOP, CLKOS, LOCK
);
  assign {CLKOP, CLKOS} = {1'b0, CLKI};
  lock_timer timer (CLKI, LOCK);
endmodule
