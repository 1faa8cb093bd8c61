// Lloyd quantisers for a code's fields. A field of b bits stands for one of 2^b levels on an 8-bit grid:
//
//   level[k] = floor(1.6 * 2^min(b, 5) * the normal distribution's quantile at (k + 1/2) / 2^b)
//
// It gives each value's nearest level, a tie toward zero; with EXPAND, each field's level. Both are symmetric
// under x -> ~x. A field of 8 bits passes as it is. The result is valid in the next cycle.
`default_nettype none

module fpnet_compand #(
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
  // The upper half of the levels, for b = 1 to 7 in turn.
  localparam int LEVELS[1:127] = '{
      2,
      2, 7,
      2, 6, 11, 19,
      2, 6, 10, 14, 19, 25, 33, 47,
      2, 6, 10, 14, 18, 22, 27, 32, 37, 42, 48, 55, 62, 72, 85, 110,
      1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 26, 28, 30, 33,
      35, 38, 41, 43, 46, 50, 53, 56, 60, 65, 69, 75, 81, 90, 101, 123,
      0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
      16, 17, 18, 20, 21, 22, 23, 24, 25, 26, 27, 29, 30, 31, 32, 33,
      35, 36, 37, 39, 40, 41, 43, 44, 46, 47, 49, 50, 52, 54, 56, 57,
      59, 61, 64, 66, 68, 71, 73, 76, 80, 83, 87, 92, 98, 105, 116, 127
  };

  function automatic int level(int bits, int field);
    return bits == 8 ? field : LEVELS[2**(bits-1)+field];
  endfunction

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
