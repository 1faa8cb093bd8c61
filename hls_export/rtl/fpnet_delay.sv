// q is d, CYCLES later. Tie `rst` low for data; valid flags need it. So does a q with many loads: without a reset, the
// stages become a shift-register LUT, whose output is slow.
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
  end else begin : g_registers
    logic [CYCLES-1:0][WIDTH-1:0] stages;
    always_ff @(posedge clk) stages <= rst ? '0 : (CYCLES * WIDTH)'({stages, d});
    assign q = stages[CYCLES-1];
  end
endmodule

`default_nettype wire
