// Turns a batch of DMA words into whole frames for a core that counts beats.
//
// A frame is FRAME_WORDS words. A core beat is the low BEAT_BYTES of BEAT_WORDS words, first word lowest:
// either each word is a beat, or the whole frame is one. `s_last` ends the batch. If it comes before the
// end of a frame, or with bytes missing from `s_keep`, zeros complete the frame, so the core never loses
// count. No word is taken from then until `batch_done`: only one batch is ever in flight.
//
// `last_record` and `truncated` describe the oldest frame that `record_done` has not yet answered. They
// hold from when that frame's last beat is offered. Fewer than 2^15 frames may be unanswered.

`default_nettype none

module fpnet_shell_ingress #(
    parameter int WORD_BYTES  = 8,
    parameter int FRAME_WORDS = 28,
    parameter int BEAT_WORDS  = 1,
    parameter int BEAT_BYTES  = 6
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire  [8*WORD_BYTES-1:0] s_data,
    input  wire  [  WORD_BYTES-1:0] s_keep,
    input  wire                     s_last,
    input  wire                     s_valid,
    output wire                     s_ready,
    output wire  [8*BEAT_BYTES-1:0] m_data,
    output logic                    m_valid,
    input  wire                     m_ready,
    input  wire                     record_done,
    input  wire                     batch_done,
    output wire                     last_record,
    output wire                     truncated
);
  if (FRAME_WORDS < 1 || (BEAT_WORDS != 1 && BEAT_WORDS != FRAME_WORDS)) begin : g_bad_frame
    $fatal(1, "BEAT_WORDS (%0d) must be 1 or a positive FRAME_WORDS (%0d)", BEAT_WORDS, FRAME_WORDS);
  end
  if (BEAT_BYTES < 1 || BEAT_BYTES > BEAT_WORDS * WORD_BYTES) begin : g_bad_beat
    $fatal(1, "BEAT_BYTES (%0d) must be 1 to %0d", BEAT_BYTES, BEAT_WORDS * WORD_BYTES);
  end

  localparam int INDEX_BITS = $clog2(FRAME_WORDS + 1);

  logic [INDEX_BITS-1:0] index;  // of the word within its frame
  logic frame_ends;  // with this word
  logic padding;  // `s_last` has passed, and its frame is not yet whole
  logic closed;  // the batch's last frame is whole
  logic cut_short;

  // A frame of one beat has time to spare, so the core's ready need not reach its many registers.
  wire room = !m_valid || (BEAT_WORDS < FRAME_WORDS && m_ready);
  wire step = room && (padding || (s_valid && !closed));
  wire batch_ends = padding || s_last;
  assign s_ready = room && !padding && !closed;

  always_ff @(posedge clk) begin
    if (m_ready) m_valid <= 1'b0;
    if (step) begin
      m_valid <= BEAT_WORDS == 1 || frame_ends;
      index <= frame_ends ? '0 : index + 1'b1;
      frame_ends <= FRAME_WORDS == 1 || (!frame_ends && index == INDEX_BITS'(FRAME_WORDS - 2));
      padding <= batch_ends && !frame_ends;
      closed <= batch_ends && frame_ends;
      cut_short <= padding || !(&s_keep);
    end
    if (batch_done) closed <= 1'b0;
    if (rst) begin
      index <= '0;
      frame_ends <= FRAME_WORDS == 1;
      {m_valid, padding, closed} <= '0;
    end
  end

  // Words shift down into place. A missing byte is its register's synchronous reset, which costs no LUT.
  logic [BEAT_WORDS-1:0][WORD_BYTES-1:0][7:0] words;
  always_ff @(posedge clk) begin
    if (BEAT_WORDS == 1 ? room : step) begin
      for (int w = 1; w < BEAT_WORDS; w++) words[w-1] <= words[w];
      for (int i = 0; i < WORD_BYTES; i++) words[BEAT_WORDS-1][i] <= s_keep[i] && !padding ? s_data[8*i+:8] : '0;
    end
  end
  assign m_data = (8 * BEAT_BYTES)'(words);
  wire unused_padding = ^words;

  // The last record is due once as many are done as there were frames before the last.
  logic [14:0] earlier_frames, records;
  logic earlier_frame_ended;
  always_ff @(posedge clk) begin
    earlier_frame_ended <= step && frame_ends && !batch_ends && !rst;
    if (earlier_frame_ended) earlier_frames <= earlier_frames + 1'b1;
    if (record_done) records <= records + 1'b1;
    if (rst || batch_done) {earlier_frames, records} <= '0;
  end
  assign last_record = closed && records == earlier_frames;
  assign truncated   = last_record && cut_short;
endmodule

`default_nettype wire
