// The multipliers of fpnet_matrix: each cycle, totals[o][v] <= (first ? bias[o] : totals[o][v]) + weights[o] . x[v]
// plus CHAINS << FIELD - 1, the offsets of fpnet_chain, which the bias must take away.
//
// `x` and `address` come together. `bias` follows them by 1 + BLOCK + PRODUCT_STAGE + CHAIN +
// fpnet_pkg::sum_stages(CHAINS) cycles, and `enable` and `first` by one less.
//
// x[c * CHAIN + j] goes to position j of chain c, j cycles late, and so does its weight: each position has a
// table of its own, "<NAME>_w<j as one hex digit>.mem". A word of it is [CHAINS][OUTPUTS, rounded up to
// PACK] digits of W_BITS, as fpnet_chain defines them. On the table bus they lie one after another, from BASE.
`default_nettype none

module fpnet_mac_array
  import fpnet_pkg::*;
#(
    parameter int OUTPUTS       = 2,
    parameter int VECTORS       = 1,
    parameter int CHAINS        = 1,
    parameter int CHAIN         = 2,
    parameter int PACK          = 2,
    parameter int FIELD         = 17,
    parameter bit PRODUCT_STAGE = 0,
    parameter int X_BITS        = 8,
    parameter bit X_SIGNED      = 1,
    parameter int W_BITS        = 8,
    parameter int ACC_BITS      = 20,
    parameter bit ACCUMULATES   = 1,  // 0 if `first` is always high
    parameter int WORDS         = 2,
    parameter bit BLOCK         = 0,
    parameter bit OPAQUE        = 0,
    parameter     NAME          = "",
    parameter int BUS_BITS      = 0,
    parameter int BASE          = 0
) (
    input  wire                                             clk,
    input  wire  [CHAINS*CHAIN-1:0][VECTORS-1:0][X_BITS-1:0] x,
    input  wire  [index_bits(WORDS)-1:0]                    address,
    input  wire                                             enable,
    input  wire                                             first,
    input  wire  [OUTPUTS-1:0][ACC_BITS-1:0]                bias,
    output logic [ACC_BITS-1:0]                             totals[OUTPUTS][VECTORS],
    input  wire  table_bus_t                                table_bus
);
  if (CHAIN > 16) begin : g_check
    $error("fpnet_mac_array: CHAIN is %0d, but must be 16 or less", CHAIN);
  end

  localparam int GROUPS = ceil_div(OUTPUTS, PACK);
  localparam int MOST_LOADS = 64;  // multipliers that one register of x drives
  localparam int COPIES = ceil_div(GROUPS, MOST_LOADS);
  localparam int WORD_BITS = CHAINS * GROUPS * PACK * W_BITS;
  localparam int SIGNED_BITS = X_SIGNED ? X_BITS : X_BITS + 1;
  localparam logic [15:0][7:0] HEX = "fedcba9876543210";

  logic signed [SIGNED_BITS-1:0] skewed[COPIES][VECTORS][CHAINS][CHAIN];
  logic [CHAINS-1:0][GROUPS-1:0][PACK*W_BITS-1:0] words[CHAIN];

  for (genvar j = 0; j < CHAIN; j++) begin : g_position
    logic [index_bits(WORDS)-1:0] late_address;

    if (j == 0) begin : g_first
      assign late_address = address;
    end else begin : g_next
      always_ff @(posedge clk) late_address <= g_position[j-1].late_address;
    end
    fpnet_table #(
        .WIDTH(WORD_BITS), .DEPTH(WORDS), .BLOCK(BLOCK), .OPAQUE(OPAQUE), .FILE({NAME, "_w", HEX[j], ".mem"}),
        .BUS_BITS(BUS_BITS), .BASE(BASE + j * table_bytes(WORD_BITS, WORDS))
    ) weights (.clk, .address(late_address), .word(words[j]), .table_bus);

    for (genvar c = 0; c < CHAINS; c++) begin : g_input
      logic [VECTORS-1:0][X_BITS-1:0] early;
      fpnet_delay #($bits(early), j + int'(BLOCK)) skew (.clk, .rst(1'b0), .d(x[c*CHAIN+j]), .q(early));

      for (genvar copy = 0; copy < COPIES; copy++) begin : g_copy
        logic [VECTORS-1:0][X_BITS-1:0] late;

        if (COPIES == 1) begin : g_only
          always_ff @(posedge clk) late <= early;
        end else begin : g_one_of_several
          fpnet_own_register #($bits(late)) register (.clk, .d(early), .q(late));
        end
        for (genvar v = 0; v < VECTORS; v++) begin : g_vector
          assign skewed[copy][v][c][j] = SIGNED_BITS'(late[v]);
        end
      end
    end
  end

  for (genvar v = 0; v < VECTORS; v++) begin : g_vector
    for (genvar g = 0; g < GROUPS; g++) begin : g_group
      logic [FIELD-1:0] terms[PACK][CHAINS];

      for (genvar c = 0; c < CHAINS; c++) begin : g_chain
        logic [PACK-1:0][W_BITS-1:0] digits[CHAIN];
        logic [PACK-1:0][FIELD-1:0] sums;

        for (genvar j = 0; j < CHAIN; j++) begin : g_digits
          assign digits[j] = words[j][c][g];
        end
        fpnet_chain #(CHAIN, PACK, FIELD, SIGNED_BITS, W_BITS, PRODUCT_STAGE) chain (
            .clk, .x(skewed[g/MOST_LOADS][v][c]), .digits, .sums
        );
        for (genvar k = 0; k < PACK; k++) begin : g_term
          assign terms[k][c] = sums[k];
        end
      end

      for (genvar k = 0; k < PACK && g * PACK + k < OUTPUTS; k++) begin : g_output
        fpnet_sum #(CHAINS, FIELD, ACC_BITS, ACCUMULATES) sum (
            .clk, .terms(terms[k]), .enable, .first, .start(bias[g*PACK+k]), .total(totals[g*PACK+k][v])
        );
      end
    end
  end
endmodule

`default_nettype wire
