// The eigenvectors u of H H^H for two rows h1 and h2, strongest first, and not normalised:
//
//   d = |h1|^2 - |h2|^2      p = 2 h1^H h2      m = sqrt(d^2 + |p|^2) + |d|
//   u = (m, p) and then (-p*, m) if d >= 0;  (p*, m) and then (m, -p) if not
//
// d and p are exact until they are shifted together to 12 bits. |d| is the ones' complement.
// `done` follows `start` by eigenvector_cycles(ANTENNAS, GAP).
`default_nettype none

module fpnet_eigenvectors
  import fpnet_fixed_pkg::*;
#(
    parameter int ANTENNAS = 2,
    parameter int STREAMS  = 1,
    parameter int GAP      = 2
) (
    input  wire                                 clk,
    input  wire                                 rst,
    input  wire                                 start,
    input  wire  [1:0][ANTENNAS-1:0][1:0][15:0] h,
    output logic [STREAMS-1:0][1:0][1:0][13:0]  u,  // [stream][row]{imaginary, real}
    output logic                                done
);
  localparam int LANES = 2 * ANTENNAS;  // of a row
  localparam int GRAM_BITS = 31 + $clog2(LANES + 1);

  // A quarter of the root, by the top ten bits of its square, at the centre of each cell.
  function automatic logic [1023:0][9:0] roots();
    for (int i = 0; i < 1024; i++) roots[i] = 10'(rounded_root(1024 * (i < 768 ? i : 768) + 512, 1));
  endfunction

  logic [ANTENNAS-1:0][1:0][15:0] swapped;
  logic signed [GRAM_BITS-1:0] power1, power2, inner_re, inner_im;
  logic [2:0][GRAM_BITS:0] exact;
  logic [2:0][11:0] gram;
  logic signed [11:0] d, p_re, p_im;
  logic [23:0] square;
  logic [9:0] next_root, root;
  logic sums_done, exact_done, gram_done, square_done;

  for (genvar a = 0; a < ANTENNAS; a++) begin : g_antenna
    assign swapped[a] = {h[1][a][0], h[1][a][1]};
  end

  fpnet_dots #(4, LANES, 16, 16, GRAM_BITS, GAP, {{ANTENNAS{2'b10}}, (3 * LANES)'(0)}) row_products (
      .clk, .rst, .start, .a({h[0], h[0], h}), .b({swapped, h[1], h}),
      .sums({inner_im, inner_re, power2, power1}), .done(sums_done)
  );
  always_ff @(posedge clk) exact <= {inner_im, 1'b0, inner_re, 1'b0, (GRAM_BITS + 1)'(power1 - power2)};
  fpnet_delay #(1, 1) exact_timer (.clk, .rst, .d(sums_done), .q(exact_done));
  fpnet_rescale #(3, GRAM_BITS + 1, 12, GAP) rescale (
      .clk, .rst, .start(exact_done), .x(exact), .y(gram), .done(gram_done)
  );

  fpnet_dots #(1, 3, 12, 12, 24, GAP) squares (
      .clk, .rst, .start(gram_done), .a(gram), .b(gram), .sums(square), .done(square_done)
  );
  fpnet_hold #($bits(gram), dots_cycles(1, 3, GAP) + 1, GAP) gram_hold (
      .clk, .rst, .start(gram_done), .d(gram), .q({p_im, p_re, d})
  );
  fpnet_lookup #(10, 10, roots()) square_root (.address(square[23:14]), .word(next_root));
  always_ff @(posedge clk) root <= next_root;
  wire unused_fraction = &square[13:0];

  wire [11:0] d_size = d ^ {12{d[11]}};
  wire [27:0] m = {14'b0, 14'({root, 2'b0}) + 14'(d_size)};
  wire [13:0] re = 14'(p_re), im = 14'(p_im);
  wire [1:0][1:0][27:0] both = d[11] ? {{-im, -re}, m, m, {-im, re}} : {m, {im, -re}, {im, re}, m};

  always_ff @(posedge clk) u <= both[STREAMS-1:0];
  wire unused_stream = &both;
  fpnet_delay #(1, 2) timer (.clk, .rst, .d(square_done), .q(done));
endmodule

`default_nettype wire
