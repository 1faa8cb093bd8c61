// Shifts signed lanes together, left or right, until the widest has exactly OUT_BITS. It rounds down.
// `done` follows `start` by rescale_cycles(LANES, GAP).
`default_nettype none

module fpnet_rescale
  import fpnet_pkg::*;
  import fpnet_fixed_pkg::*;
#(
    parameter int LANES    = 2,
    parameter int IN_BITS  = 17,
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
  localparam int KEPT = OUT_BITS - 1;  // bits below the sign

  if (IN_BITS < 17 || IN_BITS > 63) begin : g_check
    $error("fpnet_rescale: IN_BITS is %0d, but must be 17 to 63", IN_BITS);
  end

  logic [IN_BITS-2:0] magnitudes, late_magnitudes;  // ORed together
  logic [$clog2(IN_BITS)-1:0] next_length, length;
  logic [SHIFTERS-1:0][IN_BITS-1:0] picked, late_picked;
  logic [SHIFTERS-1:0][OUT_BITS-1:0] shifted;
  logic [STEPS*SHIFTERS-1:0][OUT_BITS-1:0] collected;
  logic last_picked, last;

  always_comb begin
    magnitudes = '0;
    for (int l = 0; l < LANES; l++) magnitudes |= (IN_BITS - 1)'(x[l] ^ {IN_BITS{x[l][IN_BITS-1]}});
  end
  fpnet_bit_length #(IN_BITS - 1) widest (.x(late_magnitudes), .length(next_length));

  fpnet_serialise #(LANES * IN_BITS, SHIFTERS * IN_BITS, STEPS) lanes (
      .clk, .rst, .start, .x, .word(picked), .last(last_picked)
  );

  always_ff @(posedge clk) begin
    late_magnitudes <= magnitudes;
    length          <= next_length;
    late_picked     <= picked;
    last            <= !rst && last_picked;
  end

  for (genvar s = 0; s < SHIFTERS; s++) begin : g_shifter
    wire [IN_BITS+KEPT-1:0] padded = {late_picked[s], KEPT'(0)};
    logic [KEPT+14:0] coarse;
    logic [KEPT+2:0] finer;

    if (IN_BITS > 32) begin : g_wide
      fpnet_shift #(IN_BITS + KEPT, KEPT + 15, 16) sixteens (.x(padded), .amount(length[5:4]), .y(coarse));
    end else begin : g_narrow
      assign coarse = (KEPT + 15)'(length[4] ? padded >> 16 : padded);
    end
    fpnet_shift #(KEPT + 15, KEPT + 3, 4) fours (.x(coarse), .amount(length[3:2]), .y(finer));
    fpnet_shift #(KEPT + 3, KEPT, 1) ones (.x(finer), .amount(length[1:0]), .y(shifted[s][KEPT-1:0]));
    assign shifted[s][KEPT] = late_picked[s][IN_BITS-1];
  end
  fpnet_collect #(SHIFTERS * OUT_BITS, STEPS) results (.clk, .push(1'b1), .word(shifted), .words(collected));
  wire unused = &collected;

  always_ff @(posedge clk) if (GAP == 1 || last) y <= collected[LANES-1:0];
  fpnet_delay #(1, 1) timer (.clk, .rst, .d(last), .q(done));
endmodule

`default_nettype wire
