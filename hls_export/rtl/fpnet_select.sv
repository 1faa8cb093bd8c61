// y is word `index` of x. With STAGED it is picked in two steps, and follows by a cycle.
`default_nettype none

module fpnet_select
  import fpnet_pkg::*;
#(
    parameter int WIDTH  = 8,
    parameter int WORDS  = 2,
    parameter bit STAGED = 0
) (
    input  wire                          clk,
    input  wire  [WORDS-1:0][WIDTH-1:0]  x,
    input  wire  [index_bits(WORDS)-1:0] index,
    output logic [WIDTH-1:0]             y
);
  localparam int FINE_BITS = 4;
  localparam int GROUPS = ceil_div(WORDS, 2 ** FINE_BITS);

  if (!STAGED) begin : g_direct
    wire unused = clk;
    assign y = x[index];
  end else begin : g_staged
    logic [GROUPS-1:0][2**FINE_BITS-1:0][WIDTH-1:0] groups;
    logic [GROUPS-1:0][WIDTH-1:0] picked;
    logic [index_bits(WORDS)-FINE_BITS-1:0] group;

    assign groups = $bits(groups)'(x);
    always_ff @(posedge clk) begin
      for (int g = 0; g < GROUPS; g++) picked[g] <= groups[g][index[FINE_BITS-1:0]];
      group <= index[index_bits(WORDS)-1:FINE_BITS];
    end
    assign y = picked[group];
  end
endmodule

`default_nettype wire
