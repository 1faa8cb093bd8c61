// Complex inner products:  sums[o] = (1 + j) OFFSET + the sum over t of conj(a[o][t]) * b[o][t].
// A number is {imaginary, real}. It is fpnet_dots with 2 OUTPUTS sums of 2 TERMS products, and has its timing.
`default_nettype none

module fpnet_inner #(
    parameter int OUTPUTS    = 1,
    parameter int TERMS      = 1,
    parameter int A_BITS     = 8,
    parameter int B_BITS     = 8,
    parameter int BITS       = 17,
    parameter int GAP        = 2,
    parameter int OFFSET     = 0,
    parameter bit REGISTERED = 1
) (
    input  wire                                            clk,
    input  wire                                            rst,
    input  wire                                            start,
    input  wire  [OUTPUTS-1:0][TERMS-1:0][1:0][A_BITS-1:0] a,
    input  wire  [OUTPUTS-1:0][TERMS-1:0][1:0][B_BITS-1:0] b,
    output logic [OUTPUTS-1:0][1:0][BITS-1:0]              sums,
    output logic                                           done
);
  // The real part is a.re b.re + a.im b.im, and the imaginary part a.re b.im - a.im b.re.
  localparam bit [OUTPUTS-1:0][1:0][TERMS-1:0][1:0] MINUS = {OUTPUTS{{TERMS{2'b10}}, {TERMS{2'b00}}}};

  logic [OUTPUTS-1:0][1:0][TERMS-1:0][1:0][A_BITS-1:0] left;
  logic [OUTPUTS-1:0][1:0][TERMS-1:0][1:0][B_BITS-1:0] right;

  for (genvar o = 0; o < OUTPUTS; o++) begin : g_output
    assign left[o] = {2{a[o]}};
    assign right[o][0] = b[o];
    for (genvar t = 0; t < TERMS; t++) begin : g_term
      assign right[o][1][t] = {b[o][t][0], b[o][t][1]};
    end
  end

  fpnet_dots #(2 * OUTPUTS, 2 * TERMS, A_BITS, B_BITS, BITS, GAP, MINUS, OFFSET, REGISTERED) dots (
      .clk, .rst, .start, .a(left), .b(right), .sums, .done
  );
endmodule

`default_nettype wire
