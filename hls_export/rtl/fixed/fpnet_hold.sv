// Carries a value past other stages: q is d, CYCLES later. Each is valid for GAP cycles, so one register
// stands for up to GAP cycles of the delay.
`default_nettype none

module fpnet_hold #(
    parameter int WIDTH  = 8,
    parameter int CYCLES = 3,
    parameter int GAP    = 2
) (
    input  wire              clk,
    input  wire              rst,
    input  wire              start,
    input  wire  [WIDTH-1:0] d,
    output logic [WIDTH-1:0] q
);
  if (GAP == 1) begin : g_every_cycle
    wire unused = &{rst, start};
    fpnet_delay #(WIDTH, CYCLES) delay (.clk, .rst(1'b0), .d, .q);
  end else begin : g_every_gap
    localparam int REGISTERS = fpnet_pkg::ceil_div(CYCLES, GAP);

    for (genvar r = 0; r < REGISTERS; r++) begin : g_register
      logic [WIDTH-1:0] held;
      logic load;

      if (r == 0) begin : g_first
        fpnet_delay #(1, (CYCLES - 1) % GAP) timer (.clk, .rst, .d(start), .q(load));
        always_ff @(posedge clk) if (load) held <= d;
      end else begin : g_next
        fpnet_delay #(1, GAP) timer (.clk, .rst, .d(g_register[r-1].load), .q(load));
        always_ff @(posedge clk) if (load) held <= g_register[r-1].held;
      end
    end
    assign q = g_register[REGISTERS-1].held;
  end
endmodule

`default_nettype wire
