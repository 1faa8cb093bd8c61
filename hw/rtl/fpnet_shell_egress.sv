// Merges a core's outputs into one record of DMA words a frame.
//
// A record is BODY_BEATS words (none is allowed), each a zero-extended body beat, then TAIL_WORDS words.
// These hold the tail beat from their first byte on, then zeros, and `status` in their last byte. The
// record's last word carries `last_record` as `m_last`, and `record_done` marks the cycle in which that word
// enters the output register. One tail is held here, so a core need not keep it until its body is out.

`default_nettype none

module fpnet_shell_egress #(
    parameter int WORD_BYTES = 8,
    parameter int BODY_BEATS = 28,
    parameter int BODY_BYTES = 6,
    parameter int TAIL_BYTES = 7
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire  [8*BODY_BYTES-1:0] body_data,
    input  wire                     body_valid,
    output wire                     body_ready,
    input  wire  [8*TAIL_BYTES-1:0] tail_data,
    input  wire                     tail_valid,
    output logic                    tail_ready,
    input  wire                     last_record,
    input  wire  [             7:0] status,
    output wire                     record_done,
    output logic [8*WORD_BYTES-1:0] m_data,
    output logic                    m_last,
    output logic                    m_valid,
    input  wire                     m_ready
);
  if (BODY_BEATS < 0 || BODY_BYTES < 1 || BODY_BYTES > WORD_BYTES) begin : g_bad_body
    $fatal(1, "A body of %0d beats of %0d bytes does not suit %0d-byte words", BODY_BEATS, BODY_BYTES, WORD_BYTES);
  end
  if (TAIL_BYTES < 1) begin : g_bad_tail
    $fatal(1, "TAIL_BYTES must be positive, not %0d", TAIL_BYTES);
  end

  localparam int WORD_BITS = 8 * WORD_BYTES;
  localparam int TAIL_WORDS = TAIL_BYTES / WORD_BYTES + 1;
  localparam int TAIL_BITS = TAIL_WORDS * WORD_BITS;
  localparam int BODY_INDEX_BITS = BODY_BEATS > 1 ? $clog2(BODY_BEATS) : 1;
  localparam int TAIL_INDEX_BITS = TAIL_WORDS > 1 ? $clog2(TAIL_WORDS) : 1;

  logic [BODY_INDEX_BITS-1:0] body_index;
  logic [TAIL_INDEX_BITS-1:0] tail_index;
  logic [8*TAIL_BYTES-1:0] tail;  // held while `tail_ready` is low
  logic body_sent;

  wire room = !m_valid || m_ready;
  wire in_tail = BODY_BEATS == 0 || body_sent;
  wire body_ends = body_index == BODY_INDEX_BITS'(BODY_BEATS - 1);
  wire tail_ends = TAIL_WORDS == 1 || tail_index == TAIL_INDEX_BITS'(TAIL_WORDS - 1);
  wire tail_step = room && in_tail && !tail_ready;
  wire [TAIL_WORDS-1:0][WORD_BITS-1:0] tail_words = {8'd0, (TAIL_BITS - 8)'(tail)};
  wire [WORD_BITS-1:0] word = in_tail ? tail_words[TAIL_WORDS == 1 ? '0 : tail_index] : WORD_BITS'(body_data);

  assign body_ready  = room && !in_tail;
  assign record_done = tail_step && tail_ends;

  always_ff @(posedge clk) begin
    if (tail_ready) tail <= tail_data;
    tail_ready <= tail_ready ? !tail_valid : record_done;

    if (room) begin
      m_data  <= word | {in_tail && tail_ends ? status : 8'd0, (WORD_BITS - 8)'(0)};
      m_last  <= in_tail && tail_ends && last_record;
      m_valid <= in_tail ? !tail_ready : body_valid;
    end
    if (body_valid && body_ready) begin
      body_index <= body_ends ? '0 : body_index + 1'b1;
      body_sent  <= body_ends;
    end
    if (tail_step) begin
      tail_index <= tail_ends ? '0 : tail_index + 1'b1;
      body_sent  <= !tail_ends;
    end
    if (rst) begin
      {body_index, tail_index, body_sent, m_valid} <= '0;
      tail_ready <= 1'b1;
    end
  end
endmodule

`default_nettype wire
