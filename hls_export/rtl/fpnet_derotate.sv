// Finishes a dense layer over a BFM whose entries were to be multiplied by j^-q first.
//
// A quadrant q is known only after the last tone. So that the layer need not wait for it, its sums over each
// entry x are formed both ways, and this operator picks among them. Input e, for each of the ENTRIES, holds
//
//   lanes 0 to VALUES - 1:  W x      the next VALUES:  W (-j x)
//
// The next input holds W x + b for all other entries, and the last a q for each entry.
// The output is VALUES lanes of fpnet_requant(total). It is valid 3 + sum_stages(ENTRIES + 1) cycles later.
`default_nettype none

module fpnet_derotate
  import fpnet_pkg::*;
#(
    parameter int ENTRIES  = 1,
    parameter int VALUES   = 2,
    parameter int BITS     = 20,  // of every sum, and of the total
    parameter int Q_BITS   = 2,
    parameter int OUT_BITS = 4,
    parameter int SHIFT    = 4,
    parameter int LEAK     = 0,
    parameter int LOW      = -8,
    parameter int HIGH     = 7,
    parameter int DEPTH    = 2
) (
    input  wire                                                 clk,
    input  wire                                                 rst,
    input  wire  [ENTRIES*Q_BITS+(2*ENTRIES+1)*VALUES*BITS-1:0] s_data,
    input  wire  [ENTRIES+1:0]                                  s_valid,
    output logic [ENTRIES+1:0]                                  s_ready,
    output logic [VALUES*OUT_BITS-1:0]                          m_data,
    output logic                                                m_valid,
    input  wire                                                 m_ready
);
  localparam int STAGES = sum_stages(ENTRIES + 1);

  typedef logic [BITS-1:0] lane_t;
  typedef struct packed {lane_t [VALUES-1:0] rotated, straight;} entry_t;

  entry_t [ENTRIES-1:0] entries;
  lane_t [VALUES-1:0] others;
  logic [ENTRIES-1:0][Q_BITS-1:0] q;  // bit 0 picks the rotated sum, and bit 1 negates it
  logic room, push;
  wire take = &s_valid && room;
  assign {q, others, entries} = s_data;
  assign s_ready = {(ENTRIES + 2) {take}};

  // A negated term is inverted, and the sum starts at the number of those.
  logic [$clog2(ENTRIES+1)-1:0] negated, late_negated;
  logic [VALUES-1:0][OUT_BITS-1:0] y;

  always_comb begin
    negated = '0;
    for (int e = 0; e < ENTRIES; e++) negated += $bits(negated)'(q[e][1]);
  end
  fpnet_delay #($bits(negated), STAGES + 1) negated_delay (.clk, .rst, .d(negated), .q(late_negated));

  for (genvar v = 0; v < VALUES; v++) begin : g_value
    lane_t terms[ENTRIES+1];
    lane_t total;

    for (genvar e = 0; e < ENTRIES; e++) begin : g_term
      wire lane_t picked = q[e][0] ? entries[e].rotated[v] : entries[e].straight[v];
      fpnet_delay #(BITS, 1) stage (.clk, .rst(1'b0), .d(q[e][1] ? ~picked : picked), .q(terms[e]));
    end
    fpnet_delay #(BITS, 1) stage (.clk, .rst(1'b0), .d(others[v]), .q(terms[ENTRIES]));
    fpnet_sum #(ENTRIES + 1, BITS, BITS, 0, $bits(negated)) sum (
        .clk, .terms, .enable(1'b1), .first(1'b1), .start(late_negated), .total
    );
    fpnet_requant #(BITS, OUT_BITS, SHIFT, LEAK, LOW, HIGH) requant (.x(total), .y(y[v]));
  end

  fpnet_delay #(1, STAGES + 2) push_delay (.clk, .rst, .d(take), .q(push));
  fpnet_fifo #(VALUES * OUT_BITS, DEPTH) fifo (.*, .claim(take), .data(y));
endmodule

`default_nettype wire
