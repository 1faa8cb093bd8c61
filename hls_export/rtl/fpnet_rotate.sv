// Multiplies each of the first ENTRIES complex values of a beat by j^q, or with INVERSE by j^-q.
//
// Input 0 is the BFM. Input 1 is one beat a frame, a q for each entry. A lane may be -2^(BITS-1) only if OUT_BITS
// is more than BITS.
`default_nettype none

module fpnet_rotate #(
    parameter int LANES    = 4,
    parameter int BEATS    = 4,
    parameter int BITS     = 8,
    parameter int OUT_BITS = 8,
    parameter int ENTRIES  = 1,
    parameter int Q_BITS   = 4,
    parameter bit INVERSE  = 0,
    parameter int DEPTH    = 2
) (
    input  wire                                  clk,
    input  wire                                  rst,
    input  wire  [ENTRIES*Q_BITS+LANES*BITS-1:0] s_data,
    input  wire  [                          1:0] s_valid,
    output logic [                          1:0] s_ready,
    output logic [           LANES*OUT_BITS-1:0] m_data,
    output logic                                 m_valid,
    input  wire                                  m_ready
);
  logic [LANES-1:0][BITS-1:0] x;
  logic [LANES-1:0][OUT_BITS-1:0] y;
  logic [ENTRIES-1:0][Q_BITS-1:0] q;
  logic room, last;
  wire take = &s_valid && room;
  assign {q, x} = s_data;
  assign s_ready = {take && last, take};

  for (genvar i = 0; i < LANES; i++) begin : g_lane
    if (i < 2 * ENTRIES) begin : g_rotated
      // j x is (-im, re), and -j x is (im, -re).
      wire [1:0] quadrant = q[i/2][1:0];
      wire negate = quadrant[1] ^ (quadrant[0] && i % 2 == int'(INVERSE));
      wire signed [BITS-1:0] part = quadrant[0] ? x[i^1] : x[i];
      assign y[i] = (OUT_BITS'(part) ^ {OUT_BITS{negate}}) + OUT_BITS'(negate);
    end else begin : g_unchanged
      assign y[i] = OUT_BITS'($signed(x[i]));
    end
  end

  fpnet_divider #(BEATS) beats (.clk, .rst, .step(take), .last);
  fpnet_fifo #(LANES * OUT_BITS, DEPTH) fifo (.*, .claim(take), .push(take), .data(y));
endmodule

`default_nettype wire
