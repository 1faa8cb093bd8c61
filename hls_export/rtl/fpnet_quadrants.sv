// For each of the first ENTRIES complex values of a beat, the q in -2..1 whose j^q lies nearest to that entry's sum
// over a frame. A tie goes to the real axis. The output is valid 3 cycles after the frame's last beat.
`default_nettype none

module fpnet_quadrants #(
    parameter int LANES   = 4,
    parameter int BEATS   = 4,
    parameter int BITS    = 8,
    parameter int ENTRIES = 1,
    parameter int DEPTH   = 2
) (
    input  wire                        clk,
    input  wire                        rst,
    input  wire  [LANES-1:0][BITS-1:0] s_data,
    input  wire                        s_valid,
    output logic                       s_ready,
    output logic [2*ENTRIES-1:0]       m_data,
    output logic                       m_valid,
    input  wire                        m_ready
);
  typedef logic signed [BITS:0] term_t;
  typedef logic signed [BITS+$clog2(BEATS):0] sum_t;

  logic [ENTRIES-1:0][1:0] q;
  logic room, first, last, taken, late_first, push;
  wire take = s_valid && s_ready;
  wire claim = take && last;
  wire unused = &s_data;
  assign s_ready = room || !last;

  fpnet_divider #(BEATS) beats (.clk, .rst, .step(take), .last);
  fpnet_delay #(1, 2) push_delay (.clk, .rst, .d(claim), .q(push));
  always_ff @(posedge clk) begin
    if (rst || take) first <= rst || last;
    {taken, late_first} <= {take, first};
  end

  // The signs of re + im and re - im tell the quadrant.
  for (genvar e = 0; e < ENTRIES; e++) begin : g_entry
    wire term_t re = term_t'($signed(s_data[2*e]));
    wire term_t im = term_t'($signed(s_data[2*e+1]));
    term_t plus, minus;
    sum_t plus_sum, minus_sum;

    always_ff @(posedge clk) begin
      plus  <= re + im;
      minus <= re - im;
      if (taken) begin
        plus_sum  <= sum_t'(plus) + (late_first ? sum_t'(0) : plus_sum);
        minus_sum <= sum_t'(minus) + (late_first ? sum_t'(0) : minus_sum);
      end
    end

    wire plus_negative = plus_sum[$high(sum_t)];
    wire minus_negative = minus_sum[$high(sum_t)];
    wire on_real_axis = plus_sum == 0 || minus_sum == 0 || plus_negative == minus_negative;
    assign q[e] = on_real_axis ? {plus_negative || minus_negative, 1'b0} : {plus_negative, 1'b1};
  end

  fpnet_fifo #(2 * ENTRIES, DEPTH) fifo (.*, .data(q));
endmodule

`default_nettype wire
