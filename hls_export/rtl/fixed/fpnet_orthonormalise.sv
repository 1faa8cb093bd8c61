// Makes each tone's columns orthonormal, by Gram-Schmidt:
//
//   u = 2 v + I      w = |u1|^2 u2 - (u1^H u2) u1      q1 = u1 / |u1|      q2 = w / |w|
//
// The I makes u's top determinant odd, so that no input gives a zero column. w is exact until it is cut to 9 bits.
// A beat is a tone, [antenna][stream]. It takes one at most every GAP cycles.
`default_nettype none

module fpnet_orthonormalise
  import fpnet_fixed_pkg::*;
#(
    parameter int ANTENNAS = 2,
    parameter int STREAMS  = 1,
    parameter int GAP      = 1,
    parameter int DEPTH    = 2
) (
    input  wire                            clk,
    input  wire                            rst,
    input  wire  [ANTENNAS*STREAMS*16-1:0] s_data,
    input  wire                            s_valid,
    output logic                           s_ready,
    output logic [ANTENNAS*STREAMS*16-1:0] m_data,
    output logic                           m_valid,
    input  wire                            m_ready
);
  localparam int LANES = 2 * ANTENNAS;  // of a column

  if (STREAMS > 2 || STREAMS > ANTENNAS) begin : g_check
    $error("fpnet_orthonormalise: %0d streams on %0d antennas", STREAMS, ANTENNAS);
  end

  entry_t [ANTENNAS-1:0][STREAMS-1:0] v, q;
  logic [STREAMS-1:0][ANTENNAS-1:0][1:0][8:0] u, orthogonal;
  logic room, take, start, unused_finish, orthogonal_done, push;

  fpnet_intake #($bits(v), GAP) intake (.*, .x(v), .finish(unused_finish));

  for (genvar s = 0; s < STREAMS; s++) begin : g_stream
    for (genvar a = 0; a < ANTENNAS; a++) begin : g_antenna
      assign u[s][a] = {v[a][s].im, 1'b0, v[a][s].re, a == s};
    end
  end

  if (STREAMS == 1) begin : g_one_column
    assign {orthogonal, orthogonal_done} = {u, start};
  end else begin : g_two_columns
    localparam int GRAM_BITS = 17 + $clog2(LANES + 1), RESIDUAL_BITS = GRAM_BITS + 10;
    localparam int GRAM_CYCLES = dots_cycles(3, LANES, GAP);
    localparam int RESIDUAL_CYCLES = dots_cycles(LANES, 3, GAP) + rescale_cycles(LANES, GAP);

    logic [ANTENNAS-1:0][1:0][8:0] swapped, u1, u2;
    logic [GRAM_BITS-1:0] power, inner_re, inner_im;
    logic [ANTENNAS-1:0][1:0][2:0][8:0] parts;
    logic [LANES-1:0][RESIDUAL_BITS-1:0] w;
    logic gram_done, w_done;

    for (genvar a = 0; a < ANTENNAS; a++) begin : g_antenna
      assign swapped[a]  = {u[1][a][0], u[1][a][1]};
      assign parts[a][0] = {u1[a][1], u1[a][0], u2[a][0]};
      assign parts[a][1] = {u1[a][0], u1[a][1], u2[a][1]};
    end

    fpnet_dots #(3, LANES, 9, 9, GRAM_BITS, GAP, {{ANTENNAS{2'b10}}, (2 * LANES)'(0)}) gram (
        .clk, .rst, .start, .a({3{u[0]}}), .b({swapped, u[1], u[0]}),
        .sums({inner_im, inner_re, power}), .done(gram_done)
    );
    fpnet_hold #($bits(u), GRAM_CYCLES, GAP) u_hold (.clk, .rst, .start, .d(u), .q({u2, u1}));

    fpnet_dots #(LANES, 3, GRAM_BITS, 9, RESIDUAL_BITS, GAP, {ANTENNAS{3'b110, 3'b010}}) residual (
        .clk, .rst, .start(gram_done), .a({LANES{inner_im, inner_re, power}}), .b(parts), .sums(w), .done(w_done)
    );
    fpnet_rescale #(LANES, RESIDUAL_BITS, 9, GAP) rescale (
        .clk, .rst, .start(w_done), .x(w), .y(orthogonal[1]), .done(orthogonal_done)
    );
    fpnet_hold #($bits(u1), RESIDUAL_CYCLES, GAP) u1_hold (
        .clk, .rst, .start(gram_done), .d(u1), .q(orthogonal[0])
    );
  end

  fpnet_normalise #(STREAMS, ANTENNAS, GAP) normalise (
      .clk, .rst, .start(orthogonal_done), .u(orthogonal), .y(q), .done(push)
  );
  fpnet_fifo #($bits(q), DEPTH) fifo (.*, .claim(take), .data(q));
endmodule

`default_nettype wire
