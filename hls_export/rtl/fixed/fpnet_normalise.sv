// Scales each column to unit norm: y = 128 u / |u|, rounded half up and saturated. No column may be zero.
//
// `done` follows `start` by normalise_cycles(COLUMNS, 2 ENTRIES, GAP), and y is valid in that cycle only.
`default_nettype none

module fpnet_normalise
  import fpnet_fixed_pkg::*;
#(
    parameter int COLUMNS = 1,
    parameter int ENTRIES = 2,
    parameter int GAP     = 2
) (
    input  wire                                       clk,
    input  wire                                       rst,
    input  wire                                       start,
    input  wire  [COLUMNS-1:0][ENTRIES-1:0][1:0][8:0] u,
    output entry_t [ENTRIES-1:0][COLUMNS-1:0]         y,  // in the order of a BFM's lanes
    output logic                                      done
);
  localparam int LANES = 2 * ENTRIES;
  localparam int POWER_BITS = 16 + $clog2(LANES + 1);
  localparam int POINT = (POWER_BITS - 1) / 2;  // the gain's fraction bits
  localparam int GAIN_BITS = POINT + 8;

  if (GAIN_BITS > 18) begin : g_check
    $error("fpnet_normalise: a gain for %0d entries has %0d bits, but must have 18 or fewer", ENTRIES, GAIN_BITS);
  end

  logic [COLUMNS-1:0][POWER_BITS-1:0] powers;
  logic [COLUMNS-1:0][LANES-1:0][8:0] late_u;
  logic [COLUMNS-1:0][LANES-1:0][GAIN_BITS-1:0] gains;
  logic [COLUMNS-1:0][ENTRIES-1:0][1:0][POINT+8:0] scaled;
  logic powers_done, gains_done;

  fpnet_dots #(COLUMNS, LANES, 9, 9, POWER_BITS, GAP) power (
      .clk, .rst, .start, .a(u), .b(u), .sums(powers), .done(powers_done)
  );
  fpnet_hold #($bits(u), dots_cycles(COLUMNS, LANES, GAP) + 1, GAP) u_hold (.clk, .rst, .start, .d(u), .q(late_u));
  fpnet_delay #(1, 1) timer (.clk, .rst, .d(powers_done), .q(gains_done));

  for (genvar c = 0; c < COLUMNS; c++) begin : g_column
    logic [GAIN_BITS-1:0] next_gain, gain;

    fpnet_inverse_root #(POWER_BITS) inverse_root (.power(powers[c]), .gain(next_gain));
    always_ff @(posedge clk) gain <= next_gain;
    assign gains[c] = {LANES{gain}};

    for (genvar e = 0; e < ENTRIES; e++) begin : g_entry
      assign y[e][c] = {to_lane(scaled[c][e][1][POINT+:9]), to_lane(scaled[c][e][0][POINT+:9])};
    end
  end

  fpnet_dots #(
      .OUTPUTS(COLUMNS * LANES), .TERMS(1), .A_BITS(GAIN_BITS), .B_BITS(9), .BITS(POINT + 9), .GAP(GAP),
      .OFFSET(1 << POINT - 1), .REGISTERED(0)
  ) scaling (.clk, .rst, .start(gains_done), .a(gains), .b(late_u), .sums(scaled), .done);
  wire unused_fractions = &scaled;
endmodule

`default_nettype wire
