// Phase alignment: rotates each column to follow the same column of the tone before.
//
//   step[k] = angle(v[k-1]^H v[k])      aligned[k] = v[k] exp(-j (step[1] + ... + step[k]))
//
// Results are rounded half up and saturated to -127..127. The only loop is the adder in fpnet_phase.
// A beat is a tone, [antenna][stream]. It takes one at most every GAP cycles.
`default_nettype none

module fpnet_align
  import fpnet_fixed_pkg::*;
#(
    parameter int TONES    = 4,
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
  localparam int INNER_BITS = 16 + $clog2(ANTENNAS + 1);
  localparam int PHASE_CYCLES = 3;
  localparam int TO_PHASORS = dots_cycles(2 * STREAMS, 2 * ANTENNAS, GAP) + PHASE_CYCLES;

  entry_t [ANTENNAS-1:0][STREAMS-1:0] v, late_v, aligned;
  entry_t [STREAMS-1:0][ANTENNAS-1:0] columns, previous;
  logic [STREAMS-1:0][1:0][INNER_BITS-1:0] inners;
  logic [STREAMS-1:0][1:0][8:0] phasors;
  logic [ANTENNAS-1:0][STREAMS-1:0][1:0][15:0] rotated;
  logic room, take, start, finish, inners_done, phasors_done, push, first, last;

  fpnet_intake #($bits(v), GAP) intake (.*, .x(v));
  always_ff @(posedge clk) if (finish) previous <= columns;

  fpnet_inner #(STREAMS, ANTENNAS, 8, 8, INNER_BITS, GAP) neighbours (
      .clk, .rst, .start, .a(previous), .b(columns), .sums(inners), .done(inners_done)
  );

  fpnet_divider #(TONES) tones (.clk, .rst, .step(inners_done), .last);
  always_ff @(posedge clk) if (rst || inners_done) first <= rst || last;

  for (genvar s = 0; s < STREAMS; s++) begin : g_stream
    fpnet_phase #(INNER_BITS) tracker (.clk, .start(inners_done), .first, .inner(inners[s]), .phasor(phasors[s]));

    for (genvar a = 0; a < ANTENNAS; a++) begin : g_antenna
      assign columns[s][a] = v[a][s];
      assign aligned[a][s] = {to_lane(rotated[a][s][1][15:7]), to_lane(rotated[a][s][0][15:7])};
    end
  end

  fpnet_delay #(1, PHASE_CYCLES) timer (.clk, .rst, .d(inners_done), .q(phasors_done));
  fpnet_hold #($bits(v), TO_PHASORS, GAP) v_hold (.clk, .rst, .start, .d(v), .q(late_v));

  fpnet_inner #(
      .OUTPUTS(ANTENNAS * STREAMS), .TERMS(1), .A_BITS(9), .B_BITS(8), .BITS(16), .GAP(GAP),
      .OFFSET(64), .REGISTERED(0)
  ) rotation (.clk, .rst, .start(phasors_done), .a({ANTENNAS{phasors}}), .b(late_v), .sums(rotated), .done(push));
  wire unused_fractions = &rotated;

  fpnet_fifo #($bits(aligned), DEPTH) fifo (.*, .claim(take), .data(aligned));
endmodule

`default_nettype wire
