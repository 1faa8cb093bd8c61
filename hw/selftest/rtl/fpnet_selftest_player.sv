// The power-up test: plays a recorded conversation to the bridge, and compares every byte of its replies.
//
// An entry of the transcript is a byte to send or, with bit 8 set, a byte to expect. It is played twice, at
// full rate and then with stalls. Only a right reply to its last entry passes, so an empty table fails, as
// does a bridge that falls silent or speaks out of turn. After a failure, `position` is the entry at fault.
`default_nettype none

module fpnet_selftest_player
  import fpnet_selftest_pkg::*;
(
    input  wire         clk,
    input  wire         rst,
    output logic [ 7:0] request_data,
    output logic        request_valid,
    input  wire  [ 7:0] reply_data,
    input  wire         reply_valid,
    output wire         reply_ready,
    output wire         stalls,
    output logic        passed,
    output logic        failed,
    output wire  [23:0] position
);
  // The DMA's patience can start afresh with each word.
  localparam int SILENCE_BITS = PATIENCE_BITS + $clog2(BUFFER_WORDS) + 1;

  (* rom_style = "block" *) logic [8:0] transcript[TRANSCRIPT_ENTRIES];
  initial $readmemh("fpnet_selftest_transcript.mem", transcript);

  logic [$clog2(TRANSCRIPT_ENTRIES)-1:0] index;
  logic [8:0] read, entry;
  logic [2:0] settled;  // fills with ones while `entry` catches up with `index`
  logic stepped, second_round, at_end;
  logic [SILENCE_BITS:0] silence;

  wire playing = settled[2] && !passed && !failed;
  wire expects = entry[8];
  wire wrong = reply_valid ? !expects || reply_data != entry[7:0] : silence[SILENCE_BITS];
  wire step = playing && (reply_valid || !expects);

  assign reply_ready = playing;
  assign stalls = second_round && !passed && !failed;
  assign position = 24'(index);

  always_ff @(posedge clk) read <= transcript[index];

  always_ff @(posedge clk) begin
    entry <= read;
    at_end <= &index;
    {request_data, request_valid} <= {entry[7:0], step && !expects};
    settled <= step || stepped ? '0 : {settled[1:0], 1'b1};
    silence <= settled[2] ? silence + 1'b1 : '0;
    if (playing && wrong) failed <= 1'b1;

    stepped <= step;
    if (stepped && !failed) begin
      index <= index + 1'b1;
      if (at_end) {second_round, passed, failed} <= {1'b1, second_round && expects, !expects};
    end
    if (rst) {index, settled, stepped, second_round, request_valid, passed, failed} <= '0;
  end
endmodule

`default_nettype wire
