// A cascade of LENGTH multiply-adds, one DSP each, that forms PACK dot products at once:
//
//   sums[k] = 2^(FIELD-1) + the sum over j of x[j] * weight[j][k], unsigned
//
// The operands of position j must come j cycles after those of position 0; the sums follow LENGTH cycles after,
// or one more with PRODUCT_STAGE, which registers each product.
//
// The PACK weights of a position are one multiplier operand, the sum of weight[k] << k * FIELD. A negative field
// borrows from the one above, so `digits[j][k]` is weight[j][k], less 1 if digits[j][k-1] is negative.
// Starting each sum at half its range keeps it from borrowing in turn; it must fit FIELD bits.
`default_nettype none

(* use_dsp = "yes" *)
module fpnet_chain #(
    parameter int LENGTH        = 2,
    parameter int PACK          = 2,
    parameter int FIELD         = 17,
    parameter int X_BITS        = 8,
    parameter int W_BITS        = 8,
    parameter bit PRODUCT_STAGE = 0
) (
    input  wire                                clk,
    input  wire  signed           [X_BITS-1:0] x     [LENGTH],
    input  wire         [PACK-1:0][W_BITS-1:0] digits[LENGTH],
    output logic        [PACK-1:0][ FIELD-1:0] sums
);
  localparam int OPERAND_BITS = (PACK - 1) * FIELD + W_BITS;
  localparam int BITS = PACK * FIELD;
  localparam int PRODUCT_BITS = OPERAND_BITS + X_BITS < BITS ? OPERAND_BITS + X_BITS : BITS;
  localparam logic [BITS-1:0] HALVES = {PACK{1'b1, (FIELD - 1)'(0)}};

  for (genvar j = 0; j < LENGTH; j++) begin : g_dsp
    logic signed [OPERAND_BITS-1:0] operand;
    logic signed [BITS-1:0] cascade, p;
    logic signed [PRODUCT_BITS-1:0] product;

    if (PRODUCT_STAGE) begin : g_registered
      always_ff @(posedge clk) product <= operand * x[j];
    end else begin : g_fused
      assign product = operand * x[j];
    end
    for (genvar k = 0; k < PACK; k++) begin : g_field
      localparam int WIDTH = k < PACK - 1 ? FIELD : W_BITS;
      assign operand[k*FIELD+:WIDTH] = WIDTH'($signed(digits[j][k]));
    end
    if (j == 0) begin : g_first
      assign cascade = HALVES;
    end else begin : g_next
      assign cascade = g_dsp[j-1].p;
    end
    always_ff @(posedge clk) p <= cascade + BITS'(product);
  end

  assign sums = g_dsp[LENGTH-1].p;
endmodule

`default_nettype wire
