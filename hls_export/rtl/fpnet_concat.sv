// Joins the lanes of its inputs into one beat, input 0 lowest, and sign-extends each lane to OUT_BITS.
// It is only wires: a beat leaves in the cycle in which all its parts are there.
`default_nettype none

module fpnet_concat #(
    parameter int                    INPUTS    = 2,
    parameter bit [INPUTS-1:0][15:0] LANES     = {16'd1, 16'd2},
    parameter bit [INPUTS-1:0][15:0] BITS      = {16'd2, 16'd4},
    parameter int                    IN_BITS   = 10,  // of the inputs together
    parameter int                    OUT_LANES = 3,
    parameter int                    OUT_BITS  = 4
) (
    input  wire                                clk,
    input  wire                                rst,
    input  wire  [IN_BITS-1:0]                 s_data,
    input  wire  [ INPUTS-1:0]                 s_valid,
    output logic [ INPUTS-1:0]                 s_ready,
    output logic [OUT_LANES-1:0][OUT_BITS-1:0] m_data,
    output logic                               m_valid,
    input  wire                                m_ready
);
  function automatic int before_input(int index, bit in_bits);
    before_input = 0;
    for (int i = 0; i < index; i++) before_input += int'(LANES[i]) * (in_bits ? int'(BITS[i]) : 1);
  endfunction

  wire unused = &{clk, rst};
  assign m_valid = &s_valid;
  assign s_ready = {INPUTS{m_valid && m_ready}};

  for (genvar i = 0; i < INPUTS; i++) begin : g_input
    localparam int WIDTH = int'(BITS[i]), FROM_BIT = before_input(i, 1), TO_LANE = before_input(i, 0);

    for (genvar lane = 0; lane < int'(LANES[i]); lane++) begin : g_lane
      assign m_data[TO_LANE+lane] = OUT_BITS'($signed(s_data[FROM_BIT+lane*WIDTH+:WIDTH]));
    end
  end
endmodule

`default_nettype wire
