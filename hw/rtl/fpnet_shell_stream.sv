// Joins a core's streams to an AXI DMA: a batch of frames in, one record a frame out.
//
// The core takes IN_BEATS beats a frame, which arrive as FRAME_WORDS words: a word a beat, or all in one
// beat. After the last of them it gives, in frame order, BODY_BEATS body beats and one tail beat. It must not
// wait for the tail to be taken before it gives that frame's body.
//
// `last` marks the last word of a batch in both directions, and `in_batch` is high from the cycle after a
// batch's first word until its last record has left. Data and valid come from registers. Ready passes through
// in both directions, which spares a multiplexer for every bit.

`default_nettype none

module fpnet_shell_stream
  import fpnet_shell_pkg::*;
#(
    parameter int WORD_BYTES  = 8,
    parameter int FRAME_WORDS = 2,
    parameter int IN_BEATS    = 1,
    parameter int IN_BYTES    = 13,
    parameter int BODY_BEATS  = 28,
    parameter int BODY_BYTES  = 6,
    parameter int TAIL_BYTES  = 7
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire  [8*WORD_BYTES-1:0] s_data,
    input  wire  [  WORD_BYTES-1:0] s_keep,
    input  wire                     s_last,
    input  wire                     s_valid,
    output wire                     s_ready,
    output wire  [8*WORD_BYTES-1:0] m_data,
    output wire                     m_last,
    output wire                     m_valid,
    input  wire                     m_ready,
    output wire  [  8*IN_BYTES-1:0] in_data,
    output wire                     in_valid,
    input  wire                     in_ready,
    input  wire  [8*BODY_BYTES-1:0] body_data,
    input  wire                     body_valid,
    output wire                     body_ready,
    input  wire  [8*TAIL_BYTES-1:0] tail_data,
    input  wire                     tail_valid,
    output wire                     tail_ready,
    input  wire                     weights_ok,
    output logic                    in_batch,
    output wire  [            31:0] frames,
    output wire  [            31:0] errors,
    output wire  [            31:0] latency,
    output wire  [            31:0] batch_cycles
);
  if (WORD_BYTES < 4 || WORD_BYTES > 128 || 2 ** $clog2(WORD_BYTES) != WORD_BYTES) begin : g_bad_word
    $fatal(1, "WORD_BYTES must be a power of two from 4 to 128, as in AXI DMA, not %0d", WORD_BYTES);
  end

  wire last_record, truncated, record_done;
  wire word_in = s_valid && s_ready;
  wire [7:0] status = 8'(truncated) << RECORD_TRUNCATED | 8'(!weights_ok) << RECORD_NO_WEIGHTS;
  logic batch_done;  // the cycle after the last word has left

  always_ff @(posedge clk) begin
    batch_done <= m_valid && m_ready && m_last && !rst;
    in_batch   <= (in_batch || word_in) && !batch_done && !rst;
  end

  fpnet_shell_ingress #(
      .WORD_BYTES(WORD_BYTES), .FRAME_WORDS(FRAME_WORDS), .BEAT_WORDS(FRAME_WORDS / IN_BEATS), .BEAT_BYTES(IN_BYTES)
  ) ingress (
      .clk, .rst, .s_data, .s_keep, .s_last, .s_valid, .s_ready,
      .m_data(in_data), .m_valid(in_valid), .m_ready(in_ready),
      .record_done, .batch_done, .last_record, .truncated
  );

  fpnet_shell_egress #(
      .WORD_BYTES(WORD_BYTES), .BODY_BEATS(BODY_BEATS), .BODY_BYTES(BODY_BYTES), .TAIL_BYTES(TAIL_BYTES)
  ) egress (.*);

  fpnet_shell_meter #(.BODY_BEATS(BODY_BEATS)) meter (
      .clk, .rst, .in_batch,
      .beat_in(in_valid && in_ready), .body_out(body_valid && body_ready), .tail_offered(tail_valid),
      .record_done, .faulty(status != '0),
      .frames, .errors, .latency, .batch_cycles
  );
endmodule

`default_nettype wire
