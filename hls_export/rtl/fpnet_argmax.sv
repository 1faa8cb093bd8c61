// Finds the first of the largest in a frame of BEATS * LANES signed values. Output 0 is its position. Output 1,
// if there are two, is CEILING less its value. Both are valid 2 + $clog2(LANES) cycles after the last beat.
`default_nettype none

module fpnet_argmax
  import fpnet_pkg::*;
#(
    parameter  int                     LANES         = 3,
    parameter  int                     BEATS         = 2,
    parameter  int                     BITS          = 16,
    parameter  int                     OUTPUTS       = 2,
    parameter  int                     CEILING       = 32767,
    parameter  int                     OUT_BITS      = 19,  // of the outputs together
    parameter  bit [OUTPUTS-1:0][15:0] DEPTH         = {OUTPUTS{16'd2}},
    localparam int                     POSITION_BITS = index_bits(BEATS * LANES)
) (
    input  wire                        clk,
    input  wire                        rst,
    input  wire  [LANES-1:0][BITS-1:0] s_data,
    input  wire                        s_valid,
    output logic                       s_ready,
    output logic [       OUT_BITS-1:0] m_data,
    output logic [        OUTPUTS-1:0] m_valid,
    input  wire  [        OUTPUTS-1:0] m_ready
);
  localparam int ROUNDS = $clog2(LANES);

  typedef logic [POSITION_BITS-1:0] position_t;
  typedef struct packed {
    logic signed [BITS-1:0] value;
    position_t              position;
  } entry_t;

  logic [OUTPUTS-1:0] room;
  logic last, late_take, late_first, first, push;
  wire take = s_valid && s_ready;
  wire claim = take && last;
  assign s_ready = &room || !last;

  fpnet_divider #(BEATS) beats (.clk, .rst, .step(take), .last);
  always_ff @(posedge clk) if (rst || take) first <= rst || last;

  // A knock-out among the lanes of one beat, a round a cycle. A tie goes to the earlier entry.
  for (genvar r = 0; r <= ROUNDS; r++) begin : g_round
    entry_t entries[ceil_div(LANES, 2 ** r)];

    for (genvar i = 0; i < ceil_div(LANES, 2 ** r); i++) begin : g_entry
      entry_t entry;
      assign entries[i] = entry;
      if (r == 0) begin : g_lane
        assign entry = '{s_data[i], position_t'(i)};
      end else if (2 * i + 1 < ceil_div(LANES, 2 ** (r - 1))) begin : g_match
        wire entry_t earlier = g_round[r-1].entries[2*i];
        wire entry_t later = g_round[r-1].entries[2*i+1];
        always_ff @(posedge clk) entry <= later.value > earlier.value ? later : earlier;
      end else begin : g_bye
        always_ff @(posedge clk) entry <= g_round[r-1].entries[2*i];
      end
    end
  end

  fpnet_delay #(2, ROUNDS) take_delay (.clk, .rst(1'b0), .d({take, first}), .q({late_take, late_first}));
  fpnet_delay #(1, ROUNDS + 1) push_delay (.clk, .rst, .d(claim), .q(push));

  // The winner of each beat meets the best so far.
  entry_t best;
  position_t next_offset;
  wire entry_t winner = g_round[ROUNDS].entries[0];
  wire position_t offset = late_first ? '0 : next_offset;

  always_ff @(posedge clk) begin
    if (late_take) begin
      next_offset <= offset + position_t'(LANES);
      if (late_first || winner.value > best.value) best <= '{winner.value, offset + winner.position};
    end
  end

  fpnet_fifo #(POSITION_BITS, int'(DEPTH[0])) position_fifo (
      .clk, .rst, .room(room[0]), .claim, .push, .data(best.position),
      .m_data(m_data[POSITION_BITS-1:0]), .m_valid(m_valid[0]), .m_ready(m_ready[0])
  );

  if (OUTPUTS > 1) begin : g_shortfall
    localparam int WIDTH = OUT_BITS - POSITION_BITS;

    fpnet_fifo #(WIDTH, int'(DEPTH[1])) fifo (
        .clk, .rst, .room(room[1]), .claim, .push, .data(WIDTH'(CEILING) - WIDTH'(best.value)),
        .m_data(m_data[POSITION_BITS+:WIDTH]), .m_valid(m_valid[1]), .m_ready(m_ready[1])
    );
  end
endmodule

`default_nettype wire
