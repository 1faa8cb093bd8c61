// An adder tree and an accumulator: total <= (first ? start : total) + the sum of `terms`.
//
// Without ACCUMULATES, every cycle is a first one. Terms and `start` are unsigned, and the total is modulo 2^BITS.
// `start` follows its terms by fpnet_pkg::sum_stages(TERMS) cycles. `enable` and `first` come one cycle before
// `start`: each accumulator has its own register for them, so that a wide layer has no net with thousands of loads.
`default_nettype none

module fpnet_sum
  import fpnet_pkg::*;
#(
    parameter int TERMS       = 4,
    parameter int TERM_BITS   = 8,
    parameter int BITS        = 16,
    parameter bit ACCUMULATES = 1,
    parameter int START_BITS  = BITS
) (
    input  wire                   clk,
    input  wire  [ TERM_BITS-1:0] terms [TERMS],
    input  wire                   enable,
    input  wire                   first,
    input  wire  [START_BITS-1:0] start,
    output logic [      BITS-1:0] total
);
  localparam int STAGES = sum_stages(TERMS);

  for (genvar s = 0; s <= STAGES; s++) begin : g_stage
    localparam int COUNT = ceil_div(TERMS, SUM_RADIX ** s);
    localparam int GROWN = TERM_BITS + s * $clog2(SUM_RADIX);
    localparam int WIDTH = GROWN < BITS ? GROWN : BITS;

    logic [WIDTH-1:0] partial[COUNT];

    for (genvar i = 0; i < COUNT; i++) begin : g_adder
      if (s == 0) begin : g_term
        assign partial[i] = WIDTH'(terms[i]);
      end else begin : g_add
        localparam int LEFT = ceil_div(TERMS, SUM_RADIX ** (s - 1)) - SUM_RADIX * i;
        logic [WIDTH-1:0] added, held;
        always_comb begin
          added = '0;
          for (int k = 0; k < SUM_RADIX && k < LEFT; k++) added += WIDTH'(g_stage[s-1].partial[SUM_RADIX*i+k]);
        end
        always_ff @(posedge clk) held <= added;
        assign partial[i] = held;
      end
    end
  end

  logic [BITS-1:0] next;
  logic enabled, starting;
  always_ff @(posedge clk) {enabled, starting} <= {enable, first};
  always_comb begin
    next = starting || !ACCUMULATES ? BITS'(start) : total;
    for (int i = 0; i < ceil_div(TERMS, SUM_RADIX ** STAGES); i++) next += BITS'(g_stage[STAGES].partial[i]);
  end
  always_ff @(posedge clk) if (enabled || !ACCUMULATES) total <= next;
endmodule

`default_nettype wire
