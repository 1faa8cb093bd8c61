// Shifts signed lanes together, left or right, until the widest has exactly OUT_BITS. It rounds down.
// `done` follows `start` by rescale_cycles(LANES, GAP).
`default_nettype none

module fpnet_rescale
  import fpnet_pkg::*;
  import fpnet_fixed_pkg::*;
#(
    parameter int LANES    = 2,
    parameter int IN_BITS  = 16,
    parameter int OUT_BITS = 8,
    parameter int GAP      = 2
) (
    input  wire                            clk,
    input  wire                            rst,
    input  wire                            start,
    input  wire  [LANES-1:0][ IN_BITS-1:0] x,
    output logic [LANES-1:0][OUT_BITS-1:0] y,
    output logic                           done
);
  localparam int STEPS = steps_for(LANES, GAP), SHIFTERS = ceil_div(LANES, STEPS);

  logic [IN_BITS-1:0] magnitudes, late_magnitudes;  // ORed together
  logic [$clog2(IN_BITS)-1:0] length;
  logic [SHIFTERS-1:0][IN_BITS-1:0] picked, late_picked;
  logic [SHIFTERS-1:0][OUT_BITS-1:0] shifted;
  logic [STEPS*SHIFTERS-1:0][OUT_BITS-1:0] collected;
  logic last_picked, last;

  always_comb begin
    magnitudes = '0;
    for (int l = 0; l < LANES; l++) magnitudes |= x[l] ^ {IN_BITS{x[l][IN_BITS-1]}};
  end
  fpnet_serialise #(LANES * IN_BITS, SHIFTERS * IN_BITS, STEPS) lanes (
      .clk, .rst, .start, .x, .word(picked), .last(last_picked)
  );

  always_ff @(posedge clk) begin
    late_magnitudes <= magnitudes;
    length          <= $bits(length)'(bit_length(63'(late_magnitudes)));
    late_picked     <= picked;
    last            <= !rst && last_picked;
  end

  for (genvar s = 0; s < SHIFTERS; s++) begin : g_shifter
    assign shifted[s] = {late_picked[s][IN_BITS-1], (OUT_BITS - 1)'({late_picked[s], (OUT_BITS - 1)'(0)} >> length)};
  end
  fpnet_collect #(SHIFTERS * OUT_BITS, STEPS) results (.clk, .push(1'b1), .word(shifted), .words(collected));
  wire unused = &collected;

  always_ff @(posedge clk) if (GAP == 1 || last) y <= collected[LANES-1:0];
  fpnet_delay #(1, 1) timer (.clk, .rst, .d(last), .q(done));
endmodule

`default_nettype wire
