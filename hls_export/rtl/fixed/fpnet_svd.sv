// From channel estimates to the BFM: the right singular vectors of each tone's H, for one or two receivers.
//
// A column is along H^H u, with u from fpnet_eigenvectors. It is shifted to 10 bits, so the level of H does not
// matter. Its last real part is made odd, and the column is multiplied by that entry's conjugate, which leaves
// the entry real and positive, as in 802.11. Then it is normalised. A zero channel gives (0, ..., 0, 1).
//
// An input beat is a tone of 16-bit lanes, [receiver][antenna]. It takes one at most every GAP cycles.
// Output 0 is the BFM, [antenna][stream]. With two OUTPUTS, output 1 is fpnet_levels of the same tone.
`default_nettype none

module fpnet_svd
  import fpnet_fixed_pkg::*;
#(
    parameter  int                     RECEIVERS = 2,
    parameter  int                     ANTENNAS  = 2,
    parameter  int                     STREAMS   = 1,
    parameter  int                     OUTPUTS   = 1,
    parameter  int                     GAP       = 1,
    parameter  bit [OUTPUTS-1:0][15:0] DEPTH     = {OUTPUTS{16'd2}},
    localparam int                     BFM_BITS  = ANTENNAS * STREAMS * 16,
    localparam int                     OUT_BITS  = BFM_BITS + (OUTPUTS - 1) * RECEIVERS * ANTENNAS * 8
) (
    input  wire                              clk,
    input  wire                              rst,
    input  wire  [RECEIVERS*ANTENNAS*32-1:0] s_data,
    input  wire                              s_valid,
    output logic                             s_ready,
    output logic [             OUT_BITS-1:0] m_data,
    output logic [              OUTPUTS-1:0] m_valid,
    input  wire  [              OUTPUTS-1:0] m_ready
);
  localparam int LANES = 2 * ANTENNAS;  // of a column
  localparam int EXACT_BITS = RECEIVERS == 1 ? 17 : 30;

  if (RECEIVERS > 2 || STREAMS > RECEIVERS) begin : g_check
    $error("fpnet_svd: %0d streams from %0d receivers", STREAMS, RECEIVERS);
  end

  logic [RECEIVERS-1:0][ANTENNAS-1:0][1:0][15:0] h;
  logic [OUTPUTS-1:0] rooms;
  logic take, start, unused_finish;

  fpnet_intake #($bits(h), GAP) intake (.*, .room(&rooms), .x(h), .finish(unused_finish));

  // ---- H^H u

  logic [STREAMS-1:0][ANTENNAS-1:0][1:0][EXACT_BITS-1:0] exact;
  logic [RECEIVERS-1:0][ANTENNAS-1:0][1:0][15:0] late_h;
  logic late_start, exact_done;

  if (RECEIVERS == 1) begin : g_one_row
    assign {late_h, late_start} = {h, start};
    for (genvar a = 0; a < ANTENNAS; a++) begin : g_antenna
      always_ff @(posedge clk) exact[0][a] <= {-17'($signed(late_h[0][a][1])), 17'($signed(late_h[0][a][0]))};
    end
    fpnet_delay #(1, 1) timer (.clk, .rst, .d(late_start), .q(exact_done));
  end else begin : g_two_rows
    logic [ANTENNAS-1:0][1:0][1:0][15:0] transposed;
    logic [STREAMS-1:0][1:0][1:0][13:0] u;
    logic [STREAMS-1:0][ANTENNAS-1:0][1:0][1:0][13:0] weights;

    fpnet_eigenvectors #(ANTENNAS, STREAMS, GAP) eigenvectors (.clk, .rst, .start, .h, .u, .done(late_start));
    fpnet_hold #($bits(h), eigenvector_cycles(ANTENNAS, GAP), GAP) h_hold (.clk, .rst, .start, .d(h), .q(late_h));

    for (genvar a = 0; a < ANTENNAS; a++) begin : g_antenna
      assign transposed[a] = {late_h[1][a], late_h[0][a]};
    end
    for (genvar s = 0; s < STREAMS; s++) begin : g_stream
      assign weights[s] = {ANTENNAS{u[s]}};
    end
    fpnet_inner #(STREAMS * ANTENNAS, 2, 16, 14, EXACT_BITS, GAP) columns (
        .clk, .rst, .start(late_start), .a({STREAMS{transposed}}), .b(weights), .sums(exact), .done(exact_done)
    );
  end

  // ---- 802.11's phase, and unit norm

  logic [STREAMS-1:0][ANTENNAS-1:0][1:0][9:0] v, references;
  logic [STREAMS-1:0][ANTENNAS-1:0][1:0][20:0] rotated;
  logic [STREAMS-1:0][ANTENNAS-1:0][1:0][8:0] unscaled;
  logic [STREAMS-1:0] v_done, unscaled_done;
  logic [BFM_BITS-1:0] bfm;
  logic rotated_done, push;

  for (genvar s = 0; s < STREAMS; s++) begin : g_stream
    logic [LANES*10-1:0] narrow;
    wire [LANES-1:0][20:0] parts = rotated[s];
    wire unused_zero = &parts[LANES-1];  // the last entry is real

    fpnet_rescale #(LANES, EXACT_BITS, 10, GAP) before_rotation (
        .clk, .rst, .start(exact_done), .x(exact[s]), .y(narrow), .done(v_done[s])
    );
    assign v[s] = narrow | (LANES * 10)'(1) << (LANES - 2) * 10;
    assign references[s] = {ANTENNAS{v[s][ANTENNAS-1]}};
    fpnet_rescale #(LANES, 21, 9, GAP) after_rotation (
        .clk, .rst, .start(rotated_done), .x({21'b0, parts[LANES-2:0]}), .y(unscaled[s]), .done(unscaled_done[s])
    );
  end

  fpnet_inner #(STREAMS * ANTENNAS, 1, 10, 10, 21, GAP) rotation (
      .clk, .rst, .start(&v_done), .a(references), .b(v), .sums(rotated), .done(rotated_done)
  );
  fpnet_normalise #(STREAMS, ANTENNAS, GAP) normalise (
      .clk, .rst, .start(&unscaled_done), .u(unscaled), .y(bfm), .done(push)
  );
  fpnet_fifo #(BFM_BITS, int'(DEPTH[0])) fifo (
      .clk, .rst, .room(rooms[0]), .claim(take), .push, .data(bfm),
      .m_data(m_data[BFM_BITS-1:0]), .m_valid(m_valid[0]), .m_ready(m_ready[0])
  );

  if (OUTPUTS > 1) begin : g_levels
    logic [OUT_BITS-BFM_BITS-1:0] levels;
    logic done;

    fpnet_levels #(RECEIVERS * ANTENNAS, GAP) logarithms (
        .clk, .rst, .start(late_start), .h(late_h), .levels, .done
    );
    fpnet_fifo #($bits(levels), int'(DEPTH[1])) fifo (
        .clk, .rst, .room(rooms[1]), .claim(take), .push(done), .data(levels),
        .m_data(m_data[OUT_BITS-1:BFM_BITS]), .m_valid(m_valid[1]), .m_ready(m_ready[1])
    );
  end
endmodule

`default_nettype wire
