// The numbers of the levels that trellis-coded fields stand for. They are valid in the next cycle.
//
//   number[k] = {field[k], the parity of field[k-1] + field[k-3] + ... within its block of 30}
`default_nettype none

module fpnet_trellis_decode #(
    parameter int FIELDS   = 2,
    parameter int IN_BITS  = 3,
    parameter int OUT_BITS = 4,
    parameter int DEPTH    = 2
) (
    input  wire                             clk,
    input  wire                             rst,
    input  wire  [FIELDS-1:0][ IN_BITS-1:0] s_data,
    input  wire                             s_valid,
    output logic                            s_ready,
    output logic [FIELDS-1:0][OUT_BITS-1:0] m_data,
    output logic                            m_valid,
    input  wire                             m_ready
);
  localparam int BLOCK = 30;

  logic [FIELDS-1:0][OUT_BITS-1:0] y;
  wire take = s_valid && s_ready;
  wire unused = &s_data;  // repeated signs

  for (genvar f = 0; f < FIELDS; f++) begin : g_field
    localparam int TERMS = (f % BLOCK + 1) / 2;

    logic [TERMS:0] odd;
    assign odd[TERMS] = 1'b0;
    for (genvar t = 0; t < TERMS; t++) begin : g_term
      assign odd[t] = s_data[f-1-2*t][0];
    end
    assign y[f] = OUT_BITS'($signed({s_data[f], ^odd}));
  end

  fpnet_fifo #(FIELDS * OUT_BITS, DEPTH) fifo (.*, .room(s_ready), .claim(take), .push(take), .data(y));
endmodule

`default_nettype wire
