// The residual sum, lane by lane: y = clip(a + b), all signed and BITS wide.
`default_nettype none

module fpnet_residual_add #(
    parameter int LANES = 2,
    parameter int BITS  = 8,
    parameter int DEPTH = 2
) (
    input  wire                             clk,
    input  wire                             rst,
    input  wire  [1:0][LANES-1:0][BITS-1:0] s_data,
    input  wire  [1:0]                      s_valid,
    output logic [1:0]                      s_ready,
    output logic      [LANES-1:0][BITS-1:0] m_data,
    output logic                            m_valid,
    input  wire                             m_ready
);
  logic [LANES-1:0][BITS-1:0] y;
  logic room;
  wire take = &s_valid && room;
  assign s_ready = {2{take}};

  for (genvar i = 0; i < LANES; i++) begin : g_lane
    wire signed [BITS:0] sum = (BITS + 1)'($signed(s_data[0][i])) + (BITS + 1)'($signed(s_data[1][i]));
    assign y[i] = sum[BITS] == sum[BITS-1] ? sum[BITS-1:0] : {sum[BITS], {(BITS - 1) {!sum[BITS]}}};
  end

  fpnet_fifo #(LANES * BITS, DEPTH) fifo (.*, .claim(take), .push(take), .data(y));
endmodule

`default_nettype wire
