// Viterbi's algorithm over blocks of 32 steps, a step a cycle. A block's last two steps must cost nothing.
//
// A state is the last two parities, {newer, older}. Those two free steps lead the best path of all to state 0.
// A step's field comes 33 cycles after its costs.
`default_nettype none

module fpnet_viterbi #(
    parameter int FIELD_BITS = 3
) (
    input  wire                   clk,
    input  wire                   restart,  // while idle, and with a block's last step
    input  wire                   ended,    // in the cycle after a block's last step
    input  wire  [FIELD_BITS:0]   first,    // of four levels' numbers
    input  wire  [3:0][4:0]       costs,    // of those, by number modulo 4
    output logic [FIELD_BITS-1:0] field
);
  localparam int BLOCK = 30;
  typedef logic [9:0] total_t;  // holds 31 a field
  localparam total_t UNREACHED = 64;

  total_t [3:0] totals;
  logic [3:0][BLOCK-1:0] paths;  // the parities before each state's own, the oldest lowest

  for (genvar s = 0; s < 4; s++) begin : g_state
    localparam int AFTER = s / 2, NEWER = s % 2;

    wire total_t from_even = totals[2*NEWER] + total_t'(costs[2*AFTER+NEWER]);
    wire total_t from_odd = totals[2*NEWER+1] + total_t'(costs[2*(1-AFTER)+NEWER]);
    wire odd = from_odd < from_even;

    always_ff @(posedge clk) begin
      totals[s] <= odd ? from_odd : from_even;
      paths[s]  <= {odd, odd ? paths[2*NEWER+1][BLOCK-1:1] : paths[2*NEWER][BLOCK-1:1]};
      if (restart) totals[s] <= s == 0 ? '0 : UNREACHED;
    end
  end

  // The best path passes by, with a step's {after, newer, older} lowest.
  logic [BLOCK+1:0] best;
  always_ff @(posedge clk) best <= ended ? {paths[0], 2'b00} : best >> 1;

  logic [FIELD_BITS:0] lowest;
  fpnet_delay #(FIELD_BITS + 1, BLOCK + 3) wait_for_path (.clk, .rst(1'b0), .d(first), .q(lowest));

  wire [1:0] above = {best[2] ^ best[0], best[1]} - lowest[1:0];
  assign field = FIELD_BITS'((lowest + (FIELD_BITS + 1)'(above)) >> 1);
endmodule

`default_nettype wire
