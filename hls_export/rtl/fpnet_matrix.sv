// A dense layer, or a convolution over tones: y = requant(W x + b).
//
// A vector x is IN_BEATS beats and a vector y OUT_BEATS. With TAPS > 1, x is a window of TAPS input beats, one
// window for each of the frame's TONES. VECTORS vectors can go through the same weights side by side: a beat is
// then [lane][vector]. SETS layers of one shape can share the unit, a frame each in turn.
//
// The fold is this loop, a step a cycle. With every count at its largest, one multiplier is left.
//
//   for each beat of y
//     for each of PASSES passes         OUT_LANES / PASSES lanes of y; one pass over all of x is a round
//       for each beat of x              from fpnet_replay, if there are several beats and several rounds
//         for each of SLICES slices     CHAINS * CHAIN lanes of x
//
// A beat of y is valid 3 + STAGED + BLOCK + PRODUCT_STAGE + CHAIN + sum_stages(CHAINS) cycles after its last step,
// and one more where GAINs differ. The tables are in order of use: "<NAME>_w*.mem" by [set][step] (see
// fpnet_mac_array), and "<NAME>_b.mem" by [set][round].
`default_nettype none

module fpnet_matrix
  import fpnet_pkg::*;
#(
    parameter     NAME          = "",
    // Shape
    parameter int IN_LANES      = 4,
    parameter int IN_BEATS      = 1,
    parameter int OUT_LANES     = 2,
    parameter int OUT_BEATS     = 1,
    parameter int VECTORS       = 1,
    parameter int TAPS          = 1,
    parameter int TONES         = 1,
    parameter int SETS          = 1,
    // Numbers. No input can overflow ACC_BITS: with these weights, or with any if they are loadable.
    parameter int IN_BITS       = 8,
    parameter bit IN_SIGNED     = 1,
    parameter int W_BITS        = 8,
    parameter int ACC_BITS      = 20,
    parameter int OUT_BITS      = 8,
    // With REQUANT, y = fpnet_requant((W x + b) << GAIN[set]); without, the low OUT_BITS of W x + b.
    parameter bit REQUANT       = 1,
    parameter bit [SETS-1:0][15:0] GAIN = '0,
    parameter int SHIFT         = 4,
    parameter int LEAK          = 0,
    parameter int LOW           = -128,
    parameter int HIGH          = 127,
    // Fold
    parameter int PASSES        = 1,
    parameter int SLICES        = 2,
    parameter int CHAINS        = 1,
    parameter int CHAIN         = 2,
    parameter int PACK          = 2,
    parameter int FIELD         = 17,
    parameter bit STAGED        = 0,  // picking a slice takes a cycle of its own
    parameter bit PRODUCT_STAGE = 0,  // and so does multiplying
    parameter bit BLOCK         = 0,  // the weights lie in block RAM
    parameter bit BLOCK_BIASES  = 0,
    parameter bit BLOCK_REPLAY  = 0,
    parameter bit OPAQUE        = 0,  // synthesis must not drop or merge multipliers for these weights' sake
    parameter int DEPTH         = 2,
    // Loadable tables: see fpnet_table
    parameter int BUS_BITS      = 0,
    parameter int WEIGHTS_BASE  = 0,
    parameter int BIASES_BASE   = 0
) (
    input  wire                                   clk,
    input  wire                                   rst,
    input  wire  table_bus_t                      table_bus,
    input  wire  [ IN_LANES*VECTORS* IN_BITS-1:0] s_data,
    input  wire                                   s_valid,
    output logic                                  s_ready,
    output logic [OUT_LANES*VECTORS*OUT_BITS-1:0] m_data,
    output logic                                  m_valid,
    input  wire                                   m_ready
);
  localparam int BEAT_BITS = IN_LANES * VECTORS * IN_BITS;
  localparam int SLICE_BITS = CHAINS * CHAIN * VECTORS * IN_BITS;
  localparam int OUTPUTS = ceil_div(OUT_LANES, PASSES);
  localparam int ROUNDS = OUT_BEATS * PASSES;
  localparam int STEPS = ROUNDS * IN_BEATS * SLICES;
  localparam int TO_ACCUMULATOR = 1 + int'(STAGED) + int'(BLOCK) + int'(PRODUCT_STAGE) + CHAIN + sum_stages(CHAINS);

  if (TAPS > 1 ? IN_BEATS > 1 || OUT_BEATS > 1 : TONES > 1) begin : g_check_shape
    $error("fpnet_matrix: %0d beats in and %0d out, %0d taps, %0d tones", IN_BEATS, OUT_BEATS, TAPS, TONES);
  end
  if (SLICES * CHAINS * CHAIN < TAPS * IN_LANES) begin : g_check_fold
    $error("fpnet_matrix: %0d slices of %0d miss some of %0d lanes", SLICES, CHAINS * CHAIN, TAPS * IN_LANES);
  end

  // ---- The beat being worked on

  logic [TAPS*BEAT_BITS-1:0] x;
  logic x_valid, x_ready;

  if (TAPS > 1) begin : g_window
    fpnet_window #(BEAT_BITS, TONES, TAPS) window (
        .clk, .rst, .s_data, .s_valid, .s_ready, .m_data(x), .m_valid(x_valid), .m_ready(x_ready)
    );
  end else if (IN_BEATS > 1 && ROUNDS > 1) begin : g_replay
    fpnet_replay #(BEAT_BITS, IN_BEATS, ROUNDS, BLOCK_REPLAY) replay (
        .clk, .rst, .s_data, .s_valid, .s_ready, .m_data(x), .m_valid(x_valid), .m_ready(x_ready)
    );
  end else begin : g_direct
    assign {x, x_valid, s_ready} = {s_data, s_valid, x_ready};
  end

  // ---- Sequencing. Only the step that completes a beat of y waits, for a slot in the output FIFO.

  logic [index_bits(SLICES)-1:0] slice;
  logic [index_bits(ROUNDS)-1:0] round;
  logic [index_bits(STEPS)-1:0] position;
  logic [index_bits(SETS)-1:0] set;
  logic last_slice, last_in, last_pass, last_round, last_tone, last_step, room, first;

  wire ends_round = last_slice && last_in;
  wire ends_beat = ends_round && last_pass;
  wire may_step = room || !ends_beat;
  wire step = x_valid && may_step;
  wire round_done = step && ends_round;
  wire claim = step && ends_beat;
  assign last_step = ends_round && last_round;
  assign x_ready = may_step && last_slice && (IN_BEATS > 1 || last_round);

  fpnet_counter #(SLICES) slices (.clk, .rst, .step, .index(slice), .last(last_slice));
  fpnet_divider #(IN_BEATS) in_beats (.clk, .rst, .step(step && last_slice), .last(last_in));
  fpnet_divider #(PASSES) passes (.clk, .rst, .step(round_done), .last(last_pass));
  fpnet_counter #(ROUNDS) rounds (.clk, .rst, .step(round_done), .index(round), .last(last_round));
  fpnet_divider #(TONES) tones (.clk, .rst, .step(step && last_step), .last(last_tone));
  fpnet_pointer #(SETS) sets (.clk, .rst, .step(step && last_step && last_tone), .index(set));

  always_ff @(posedge clk) begin
    if (rst || step) first <= rst || ends_round;
    if (rst || step && last_step) position <= '0;
    else if (step) position <= position + 1'b1;
  end

  // ---- Multiply and accumulate

  // A set's words start at a power of two, so that an address needs no adder.
  localparam int WORDS = SETS > 1 ? SETS << $clog2(STEPS) : STEPS;
  localparam int BIASES = SETS > 1 ? SETS << $clog2(ROUNDS) : ROUNDS;
  typedef logic [index_bits(WORDS)-1:0] word_t;
  typedef logic [index_bits(BIASES)-1:0] bias_t;

  wire word_t word_address = word_t'(set) << $clog2(STEPS) | word_t'(position);
  wire bias_t bias_address = bias_t'(set) << $clog2(ROUNDS) | bias_t'(round);

  word_t late_word_address;
  bias_t late_bias_address;
  logic [SLICE_BITS-1:0] lanes;
  logic [OUTPUTS*ACC_BITS-1:0] bias;
  logic late_step, late_first;
  logic [ACC_BITS-1:0] totals[OUTPUTS][VECTORS];

  // Spare lanes meet zero weights. A multiplier that had only a constant one would be optimised away.
  wire [SLICES*SLICE_BITS-1:0] padded = (SLICES * SLICE_BITS)'({SLICES == 1 ? x : '0, x});

  fpnet_select #(SLICE_BITS, SLICES, STAGED) select (.clk, .x(padded), .index(slice), .y(lanes));
  fpnet_delay #($bits(word_t), int'(STAGED)) word_delay (.clk, .rst(1'b0), .d(word_address), .q(late_word_address));
  fpnet_delay #($bits(bias_t), TO_ACCUMULATOR - 1 - int'(BLOCK_BIASES)) bias_delay (
      .clk, .rst, .d(bias_address), .q(late_bias_address)
  );
  fpnet_delay #(2, TO_ACCUMULATOR - 1) step_delay (.clk, .rst, .d({step, first}), .q({late_step, late_first}));

  fpnet_table #(
      .WIDTH(OUTPUTS * ACC_BITS), .DEPTH(BIASES), .BLOCK(BLOCK_BIASES), .FILE({NAME, "_b.mem"}),
      .BUS_BITS(BUS_BITS), .BASE(BIASES_BASE)
  ) biases (.clk, .address(late_bias_address), .word(bias), .table_bus);

  fpnet_mac_array #(
      .OUTPUTS(OUTPUTS), .VECTORS(VECTORS), .CHAINS(CHAINS), .CHAIN(CHAIN), .PACK(PACK), .FIELD(FIELD),
      .PRODUCT_STAGE(PRODUCT_STAGE), .X_BITS(IN_BITS), .X_SIGNED(IN_SIGNED), .W_BITS(W_BITS), .ACC_BITS(ACC_BITS),
      .ACCUMULATES(STEPS > ROUNDS), .WORDS(WORDS), .BLOCK(BLOCK), .OPAQUE(OPAQUE), .NAME(NAME),
      .BUS_BITS(BUS_BITS), .BASE(WEIGHTS_BASE)
  ) macs (
      .clk, .x(lanes), .address(late_word_address), .enable(late_step), .first(late_first), .bias, .totals, .table_bus
  );

  // ---- Requantise

  function automatic int extreme_gain(bit highest);
    bit [15:0] found = GAIN[0];
    for (int s = 1; s < SETS; s++) if (highest ? GAIN[s] > found : GAIN[s] < found) found = GAIN[s];
    return int'(found);
  endfunction

  localparam int GAIN_CYCLES = extreme_gain(1) != extreme_gain(0) ? 1 : 0;
  localparam int GAINED_BITS = ACC_BITS + extreme_gain(1);
  localparam int TO_OUTPUT = TO_ACCUMULATOR + 1 + GAIN_CYCLES;

  logic [index_bits(SETS)-1:0] late_set;
  logic [OUTPUTS-1:0][VECTORS-1:0][OUT_BITS-1:0] y;

  fpnet_delay #(index_bits(SETS), TO_ACCUMULATOR + 1) set_delay (.clk, .rst, .d(set), .q(late_set));

  for (genvar o = 0; o < OUTPUTS; o++) begin : g_output
    for (genvar v = 0; v < VECTORS; v++) begin : g_vector
      wire signed [ACC_BITS-1:0] total = totals[o][v];
      logic signed [GAINED_BITS-1:0] gained, held;

      always_comb begin
        gained = GAINED_BITS'(total) <<< GAIN[0];
        for (int s = 1; s < SETS; s++) if (int'(late_set) == s) gained = GAINED_BITS'(total) <<< GAIN[s];
      end
      fpnet_delay #(GAINED_BITS, GAIN_CYCLES) gain_stage (.clk, .rst(1'b0), .d(gained), .q(held));

      if (REQUANT) begin : g_requant
        fpnet_requant #(GAINED_BITS, OUT_BITS, SHIFT, LEAK, LOW, HIGH) requant (.x(held), .y(y[o][v]));
      end else begin : g_raw
        wire unused = &held;
        assign y[o][v] = OUT_BITS'(held);
      end
    end
  end

  // ---- Gather the passes of a beat into the FIFO

  logic [PASSES-1:0][$bits(y)-1:0] gathered;
  logic push;

  if (PASSES == 1) begin : g_whole
    assign gathered = y;
  end else begin : g_gather
    logic [PASSES-2:0][$bits(y)-1:0] earlier;
    logic pass_done;

    fpnet_delay #(1, TO_OUTPUT) pass_delay (.clk, .rst, .d(round_done), .q(pass_done));
    assign gathered = {y, earlier};
    always_ff @(posedge clk) if (pass_done) earlier <= gathered[PASSES-1:1];
  end

  fpnet_delay #(1, TO_OUTPUT) push_delay (.clk, .rst, .d(claim), .q(push));
  fpnet_fifo #($bits(m_data), DEPTH) fifo (.*, .data($bits(m_data)'(gathered)));
endmodule

`default_nettype wire
