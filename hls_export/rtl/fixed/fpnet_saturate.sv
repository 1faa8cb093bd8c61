// Clips each field of a code to two's complement of its own width, FIELD_BITS[f]. It is only wires and gates.
`default_nettype none

module fpnet_saturate #(
    parameter int                    FIELDS     = 2,
    parameter int                    BITS       = 4,
    parameter bit [FIELDS-1:0][15:0] FIELD_BITS = {16'd1, 16'd3}
) (
    input  wire                         clk,
    input  wire                         rst,
    input  wire  [FIELDS-1:0][BITS-1:0] s_data,
    input  wire                         s_valid,
    output logic                        s_ready,
    output logic [FIELDS-1:0][BITS-1:0] m_data,
    output logic                        m_valid,
    input  wire                         m_ready
);
  wire unused = &{clk, rst};
  assign {m_valid, s_ready} = {s_valid, m_ready};

  for (genvar f = 0; f < FIELDS; f++) begin : g_field
    localparam logic [BITS-1:0] SIGN_COPIES = {BITS{1'b1}} << FIELD_BITS[f] - 1;

    wire [BITS-1:0] signs = {BITS{s_data[f][BITS-1]}};
    wire fits = ((s_data[f] ^ signs) & SIGN_COPIES) == '0;
    assign m_data[f] = signs & SIGN_COPIES | (fits ? s_data[f] : ~signs) & ~SIGN_COPIES;
  end
endmodule

`default_nettype wire
