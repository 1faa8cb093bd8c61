// The sum over a frame of BEATS of (a - b)^2. Lanes are signed.
// A beat takes SLICES steps, with a multiplier for each of the LANES / SLICES lanes of a step. The sum is valid
// 4 + fpnet_pkg::sum_stages(LANES / SLICES) cycles after the frame's last step, and one more if there are slices.
`default_nettype none

module fpnet_squared_error #(
    parameter int LANES    = 2,
    parameter int BEATS    = 4,
    parameter int BITS     = 8,
    parameter int OUT_BITS = 24,
    parameter int SLICES   = 1,
    parameter int DEPTH    = 2
) (
    input  wire                             clk,
    input  wire                             rst,
    input  wire  [1:0][LANES-1:0][BITS-1:0] s_data,
    input  wire  [1:0]                      s_valid,
    output logic [1:0]                      s_ready,
    output logic [OUT_BITS-1:0]             m_data,
    output logic                            m_valid,
    input  wire                             m_ready
);
  localparam int STEP_LANES = LANES / SLICES;
  localparam int SQUARE_BITS = 2 * BITS;
  localparam int SLICE_CYCLES = SLICES > 1 ? 1 : 0;
  localparam int TO_ACCUMULATOR = 2 + SLICE_CYCLES + fpnet_pkg::sum_stages(STEP_LANES);

  if (LANES % SLICES != 0) begin : g_check
    $error("fpnet_squared_error: %0d slices do not divide %0d lanes", SLICES, LANES);
  end

  logic [fpnet_pkg::index_bits(SLICES)-1:0] slice;
  logic [SQUARE_BITS-1:0] squares[STEP_LANES];
  logic [OUT_BITS-1:0] total;
  logic room, first, last_slice, last_beat, late_step, late_first, push;
  wire last = last_slice && last_beat;
  wire step = &s_valid && (room || !last);
  assign s_ready = {2{step && last_slice}};

  fpnet_counter #(SLICES) slices (.clk, .rst, .step, .index(slice), .last(last_slice));
  fpnet_divider #(BEATS) beats (.clk, .rst, .step(step && last_slice), .last(last_beat));
  always_ff @(posedge clk) if (rst || step) first <= rst || last;

  wire [1:0][SLICES-1:0][STEP_LANES-1:0][BITS-1:0] sliced = s_data;

  for (genvar i = 0; i < STEP_LANES; i++) begin : g_lane
    logic signed [BITS-1:0] a, b;
    logic signed [BITS:0] error;
    logic signed [SQUARE_BITS-1:0] square;

    fpnet_delay #(2 * BITS, SLICE_CYCLES) stage (
        .clk, .rst(1'b0), .d({sliced[0][slice][i], sliced[1][slice][i]}), .q({a, b})
    );
    always_ff @(posedge clk) begin
      error  <= (BITS + 1)'(a) - (BITS + 1)'(b);
      square <= error * error;
    end
    assign squares[i] = square;
  end

  fpnet_delay #(2, TO_ACCUMULATOR - 1) step_delay (.clk, .rst, .d({step, first}), .q({late_step, late_first}));
  fpnet_delay #(1, TO_ACCUMULATOR + 1) push_delay (.clk, .rst, .d(step && last), .q(push));
  fpnet_sum #(STEP_LANES, SQUARE_BITS, OUT_BITS) sum (
      .clk, .terms(squares), .enable(late_step), .first(late_first), .start('0), .total
  );
  fpnet_fifo #(OUT_BITS, DEPTH) fifo (.*, .claim(step && last), .data(total));
endmodule

`default_nettype wire
