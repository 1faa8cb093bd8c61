// The log amplitude of each entry: level = 8 log2(|h|^2, made odd) - 128, rounded down from 6 bits of the power.
// `done` follows `start` by dots_cycles(ENTRIES, 2, GAP) + steps_for(ENTRIES, GAP) + 3.
`default_nettype none

module fpnet_levels
  import fpnet_pkg::*;
  import fpnet_fixed_pkg::*;
#(
    parameter int ENTRIES = 2,
    parameter int GAP     = 2
) (
    input  wire                           clk,
    input  wire                           rst,
    input  wire                           start,
    input  wire  [ENTRIES-1:0][1:0][15:0] h,
    output logic [ENTRIES-1:0][7:0]       levels,
    output logic                          done
);
  localparam int STEPS = steps_for(ENTRIES, GAP), UNITS = ceil_div(ENTRIES, STEPS);

  // 8 log2 of a mantissa from 1 to 2, by its five fraction bits, at the centre of each cell. The last comes first.
  localparam logic [31:0][2:0] LOGARITHMS = 96'o77777666_66555554_44433332_22111000;

  logic [ENTRIES-1:0][31:0] powers;
  logic [UNITS-1:0][31:0] picked;
  logic [UNITS-1:0][7:0] results;
  logic [STEPS*UNITS-1:0][7:0] collected;
  logic powers_done, last_picked, last;

  fpnet_dots #(ENTRIES, 2, 16, 16, 32, GAP) power (
      .clk, .rst, .start, .a(h), .b(h), .sums(powers), .done(powers_done)
  );
  fpnet_serialise #($bits(powers), $bits(picked), STEPS) entries (
      .clk, .rst, .start(powers_done), .x(powers), .word(picked), .last(last_picked)
  );

  for (genvar i = 0; i < UNITS; i++) begin : g_unit
    logic [31:0] odd;
    logic [4:0] next_octave, octave, late_octave, fraction;

    fpnet_bit_length #(31) leading_one (.x(picked[i][31:1]), .length(next_octave));
    always_ff @(posedge clk) begin
      odd         <= picked[i] | 32'b1;
      octave      <= next_octave;
      late_octave <= octave;
      fraction    <= 5'({odd, 5'b0} >> octave);
    end
    assign results[i] = {!late_octave[4], late_octave[3:0], LOGARITHMS[fraction]};
  end

  fpnet_collect #($bits(results), STEPS) gather (.clk, .push(1'b1), .word(results), .words(collected));
  wire unused = &collected;
  fpnet_delay #(1, 2) last_timer (.clk, .rst, .d(last_picked), .q(last));
  always_ff @(posedge clk) if (GAP == 1 || last) levels <= collected[ENTRIES-1:0];
  fpnet_delay #(1, 1) timer (.clk, .rst, .d(last), .q(done));
endmodule

`default_nettype wire
