// q is d, CYCLES later. Tie `rst` low for data; valid flags need it.
//
// q always comes from a flip-flop. The stages before it may be a shift-register LUT, which drives loads slowly.
`default_nettype none

module fpnet_delay #(
    parameter int WIDTH  = 1,
    parameter int CYCLES = 1
) (
    input  wire              clk,
    input  wire              rst,
    input  wire  [WIDTH-1:0] d,
    output logic [WIDTH-1:0] q
);
  if (CYCLES == 0) begin : g_wire
    wire unused = &{clk, rst};
    assign q = d;
  end else if (CYCLES == 1) begin : g_register
    always_ff @(posedge clk) q <= rst ? '0 : d;
  end else begin : g_registers
    logic [CYCLES-2:0][WIDTH-1:0] stages;
    (* keep = "true" *) logic [WIDTH-1:0] before_last;
    assign before_last = stages[CYCLES-2];
    always_ff @(posedge clk) stages <= rst ? '0 : $bits(stages)'({stages, d});
    always_ff @(posedge clk) q <= rst ? '0 : before_last;
  end
endmodule

`default_nettype wire
