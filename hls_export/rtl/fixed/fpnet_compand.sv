// Lloyd quantisers for a code's fields, with the levels of fpnet_lloyd_pkg.
//
// It gives each value's nearest level, a tie toward zero; with EXPAND, each field's level. Both are symmetric
// under x -> ~x. A field of 8 bits passes as it is. The result is valid in the next cycle.
`default_nettype none

module fpnet_compand
  import fpnet_lloyd_pkg::*;
#(
    parameter int                    FIELDS     = 2,
    parameter bit [FIELDS-1:0][15:0] FIELD_BITS = {16'd1, 16'd3},
    parameter bit                    EXPAND     = 0,
    parameter int                    IN_BITS    = 8,
    parameter int                    OUT_BITS   = 3,
    parameter int                    DEPTH      = 2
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
  // For each width, and each input that is not negative.
  function automatic logic [8:1][127:0][6:0] tables();
    for (int bits = 1; bits <= 8; bits++) begin
      int fields = 2 ** (bits - 1), nearest = 0;
      for (int x = 0; x < 128; x++) begin
        while (nearest + 1 < fields && level(bits, nearest) + level(bits, (nearest + 1) % fields) < 2 * x) begin
          nearest++;
        end
        tables[bits][x] = 7'(EXPAND ? level(bits, x % fields) : nearest);
      end
    end
  endfunction
  localparam logic [8:1][127:0][6:0] TABLES = tables();

  logic [FIELDS-1:0][OUT_BITS-1:0] y;
  wire take = s_valid && s_ready;

  for (genvar f = 0; f < FIELDS; f++) begin : g_field
    localparam logic [127:0][6:0] TABLE = TABLES[FIELD_BITS[f]];

    wire [7:0] x = 8'($signed(s_data[f]));
    wire [6:0] size = x[6:0] ^ {7{x[7]}};
    assign y[f] = OUT_BITS'(TABLE[size]) ^ {OUT_BITS{x[7]}};
  end

  fpnet_fifo #(FIELDS * OUT_BITS, DEPTH) fifo (.*, .room(s_ready), .claim(take), .push(take), .data(y));
endmodule

`default_nettype wire
