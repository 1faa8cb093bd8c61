// Puts a fully unrolled pipeline, which has no handshake, between two streams.
//
// A frame's last beat goes straight into the pipeline, and the output register is the pipeline's last, so the
// latency is BEATS_IN + STAGES + BEATS_OUT - 1. The pipeline cannot stall, so it holds one frame at a time.
`default_nettype none

module peer_ports #(
    parameter int WIDTH_IN  = 8,
    parameter int BEATS_IN  = 1,
    parameter int WIDTH_OUT = 8,
    parameter int BEATS_OUT = 1,
    parameter int STAGES    = 1   // of logic, with a register between each two
) (
    input  wire                                 clk,
    input  wire                                 rst,
    input  wire  [ WIDTH_IN-1:0]                s_in_tdata,
    input  wire                                 s_in_tvalid,
    output logic                                s_in_tready,
    output logic [WIDTH_OUT-1:0]                m_out_tdata,
    output logic                                m_out_tvalid,
    input  wire                                 m_out_tready,
    output logic [ BEATS_IN-1:0][ WIDTH_IN-1:0] frame,
    input  wire  [BEATS_OUT-1:0][WIDTH_OUT-1:0] result
);
  // A bit a beat, not counters, so that this module is never the deepest path.
  logic [BEATS_IN-1:0] awaited;
  logic [BEATS_OUT-1:0] left;
  logic flying;
  logic [STAGES:1] passed;
  logic [BEATS_OUT-1:0][WIDTH_OUT-1:0] held;

  wire last = awaited[BEATS_IN-1];
  wire take = s_in_tvalid && s_in_tready;
  wire give = m_out_tvalid && m_out_tready;
  wire [STAGES:0] at = {passed, take && last};  // the stage that the frame is in

  assign s_in_tready = !(last && (flying || m_out_tvalid));
  assign m_out_tvalid = left[0];
  assign m_out_tdata = held[0];

  assign frame[BEATS_IN-1] = s_in_tdata;
  if (BEATS_IN > 1) begin : g_gather
    logic [BEATS_IN-2:0][WIDTH_IN-1:0] earlier;
    assign frame[BEATS_IN-2:0] = earlier;
    always_ff @(posedge clk) if (take) earlier <= frame[BEATS_IN-1:1];
  end

  always_ff @(posedge clk) begin
    if (at[STAGES-1]) held <= result;
    else if (give && BEATS_OUT > 1) held <= held >> WIDTH_OUT;

    passed <= at[STAGES-1:0];
    if (take) awaited <= awaited << 1 | BEATS_IN'(last);
    if (at[STAGES-1]) left <= '1;
    else if (give) left <= left >> 1;
    if (at[0]) flying <= 1'b1;
    else if (passed[STAGES]) flying <= 1'b0;
    if (rst) {passed, left, flying, awaited} <= 1;
  end
endmodule

`default_nettype wire
