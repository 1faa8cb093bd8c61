// Hands on WORDS words one by one, lowest first. Word i is on `word` i + 1 cycles after `start`, and
// `last` marks the last of them. The last word is filled up with zeros.
`default_nettype none

module fpnet_serialise #(
    parameter int IN_BITS = 16,
    parameter int WIDTH   = 8,
    parameter int WORDS   = 2
) (
    input  wire                clk,
    input  wire                rst,
    input  wire                start,
    input  wire  [IN_BITS-1:0] x,
    output logic [  WIDTH-1:0] word,
    output logic               last
);
  wire [WORDS-1:0][WIDTH-1:0] words = (WORDS * WIDTH)'(x);
  logic [fpnet_pkg::index_bits(WORDS)-1:0] index;
  logic busy, at_last;
  wire step = start || busy;

  fpnet_counter #(WORDS) counter (.clk, .rst, .step, .index, .last(at_last));

  always_ff @(posedge clk) begin
    word <= words[index];
    busy <= !rst && step && !at_last;
    last <= !rst && step && at_last;
  end
endmodule

`default_nettype wire
