// Takes a step's input, a beat at most every GAP cycles and only while its output has `room`.
// The beat is on `x` for GAP cycles, from the cycle after `take`. `start` marks the first, and `finish` the last.
`default_nettype none

module fpnet_intake #(
    parameter int WIDTH = 8,
    parameter int GAP   = 2
) (
    input  wire              clk,
    input  wire              rst,
    input  wire  [WIDTH-1:0] s_data,
    input  wire              s_valid,
    output logic             s_ready,
    input  wire              room,
    output logic             take,
    output logic [WIDTH-1:0] x,
    output logic             start,
    output logic             finish
);
  logic busy, last;
  wire step = take || busy;
  assign s_ready = room && !busy;
  assign take    = s_valid && s_ready;

  fpnet_divider #(GAP) cycles (.clk, .rst, .step, .last);

  always_ff @(posedge clk) begin
    if (!busy) x <= s_data;
    busy   <= !rst && step && !last;
    start  <= !rst && take;
    finish <= step && last;
  end
endmodule

`default_nettype wire
