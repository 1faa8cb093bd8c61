// Trellis-coded quantisation of a code's values, as fpnet.model.fixed.trellis defines it.
//
// The fields form blocks of 30, which are searched apart. Each unit takes TURNS blocks, one after another, at
// 32 cycles a block. The fields are valid 32 TURNS + 37 cycles after the values are taken.
`default_nettype none

module fpnet_trellis_encode
  import fpnet_pkg::*;
#(
    parameter int                    FIELDS     = 2,
    parameter bit [FIELDS-1:0][15:0] FIELD_BITS = {16'd1, 16'd3},
    parameter int                    OUT_BITS   = 3,
    parameter int                    TURNS      = 1,
    parameter int                    DEPTH      = 2
) (
    input  wire                             clk,
    input  wire                             rst,
    input  wire  [FIELDS-1:0][7:0]          s_data,
    input  wire                             s_valid,
    output logic                            s_ready,
    output logic [FIELDS-1:0][OUT_BITS-1:0] m_data,
    output logic                            m_valid,
    input  wire                             m_ready
);
  localparam int BLOCK = 30, BLOCK_STEPS = 32, STEPS = BLOCK_STEPS * TURNS;
  localparam int UNITS = ceil_div(FIELDS, BLOCK * TURNS);
  localparam int COST_CYCLES = 5;  // from a step's index to its costs

  // The field of a unit's step, or -1.
  function automatic int field_at(int unit, int step);
    int field = (unit * TURNS + step / BLOCK_STEPS) * BLOCK + step % BLOCK_STEPS;
    return step % BLOCK_STEPS < BLOCK && field < FIELDS ? field : -1;
  endfunction

  function automatic int bits_at(int unit, int step);
    return field_at(unit, step) < 0 ? 0 : int'(FIELD_BITS[field_at(unit, step)]);
  endfunction

  function automatic int widths_in(int unit);
    int widths = 0;
    for (int step = 0; step < STEPS; step++) widths |= 1 << bits_at(unit, step);
    return widths >> 1;
  endfunction

  logic [FIELDS-1:0][7:0] x;
  logic [FIELDS-1:0][OUT_BITS-1:0] y;
  logic [index_bits(STEPS)-1:0] index;
  logic [index_bits(STEPS)-1:2] late_index;
  logic [index_bits(STEPS)-1:4] later_index;
  logic room, take, start, unused_finish, running, last, restart, ended, push;

  fpnet_intake #(8 * FIELDS, STEPS) intake (.*, .finish(unused_finish));

  wire stepping = start || running;
  wire ends_block = stepping && &index[4:0];
  always_ff @(posedge clk) begin
    running     <= !rst && stepping && !last;
    late_index  <= index[index_bits(STEPS)-1:2];
    later_index <= late_index[index_bits(STEPS)-1:4];
  end

  fpnet_counter #(STEPS) steps (.clk, .rst, .step(stepping), .index, .last);
  fpnet_delay #(1, COST_CYCLES) to_restart (.clk, .rst, .d(!stepping || ends_block), .q(restart));
  fpnet_delay #(1, COST_CYCLES + 1) to_end (.clk, .rst, .d(ends_block), .q(ended));
  fpnet_delay #(1, COST_CYCLES + BLOCK + 1) to_push (.clk, .rst, .d(stepping && last), .q(push));

  for (genvar u = 0; u < UNITS; u++) begin : g_unit
    localparam bit [6:1] WIDTHS = 6'(widths_in(u));
    localparam int WIDEST = $clog2(WIDTHS + 1);

    logic [STEPS-1:0][10:0] words;
    logic [STEPS-3:0][WIDEST-1:0] fields;
    logic [WIDEST-1:0] field;
    logic [7:0] value;
    logic [2:0] bits;
    logic [6:0] first;
    logic [3:0][4:0] costs;

    for (genvar s = 0; s < STEPS; s++) begin : g_step
      localparam int F = field_at(u, s);
      if (F < 0) begin : g_free
        assign words[s] = '0;
      end else begin : g_field
        assign words[s] = {3'(FIELD_BITS[F]), x[F]};
        assign y[F] = OUT_BITS'($signed(fields[s]));
      end
    end
    wire unused = &{first, fields};

    // One of four in each of two cycles, so that the index's many loads meet a single LUT.
    logic [STEPS/4-1:0][10:0] fourths;
    logic [STEPS/16-1:0][10:0] sixteenths;
    for (genvar w = 0; w < STEPS / 4; w++) begin : g_fourth
      wire [3:0][10:0] four = words[4*w+:4];
      always_ff @(posedge clk) fourths[w] <= four[index[1:0]];
    end
    for (genvar w = 0; w < STEPS / 16; w++) begin : g_sixteenth
      wire [3:0][10:0] four = fourths[4*w+:4];
      always_ff @(posedge clk) sixteenths[w] <= four[late_index[3:2]];
    end
    assign {bits, value} = sixteenths[later_index];

    fpnet_trellis_costs #(WIDTHS) pricing (.clk, .x(value), .bits, .first, .costs);
    fpnet_viterbi #(WIDEST) search (.clk, .restart, .ended, .first(first[WIDEST:0]), .costs, .field);
    fpnet_collect #(WIDEST, STEPS - 2) collect (.clk, .push(1'b1), .word(field), .words(fields));
  end

  fpnet_fifo #(FIELDS * OUT_BITS, DEPTH) fifo (.*, .claim(take), .data(y));
endmodule

`default_nettype wire
