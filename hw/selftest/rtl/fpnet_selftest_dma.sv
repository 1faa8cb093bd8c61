// Two buffers of BUFFER_WORDS words, and a DMA between them and the streams of the shell that is `chosen`.
//
// `clear` empties both, and `store` adds a word to the send buffer. `start` sends them all, one a cycle, and
// meanwhile takes `reply_words` words. With `ends_batch`, the last word sent has `m_last`, and `last_bytes`
// bytes. With `stalls`, the input gets random gaps and the output back-pressure, both short and long.
//
// Once `busy` has fallen, `fault` tells that nothing moved for 2^PATIENCE_BITS cycles, or that `s_last` was
// not on the last word alone. `fetched` is the first word taken, and two cycles after a `fetch` the next.
`default_nettype none

module fpnet_selftest_dma
  import fpnet_selftest_pkg::*;
(
    input  wire                   clk,
    input  wire                   rst,
    input  wire  [           1:0] chosen,
    input  wire                   clear,
    input  wire                   store,
    input  wire word_t            stored,
    input  wire                   start,
    input  wire                   ends_batch,
    input  wire  [           7:0] last_bytes,
    input  wire count_t           reply_words,
    input  wire                   stalls,
    output wire                   busy,
    output logic                  fault,
    input  wire                   fetch,
    output word_t                 fetched,
    output word_t                 m_data,
    output wire  [WORD_BYTES-1:0] m_keep,
    output logic                  m_last,
    output logic [           1:0] m_valid,
    input  wire  [           1:0] m_ready,
    input  wire word_t [     1:0] s_data,
    input  wire  [           1:0] s_last,
    input  wire  [           1:0] s_valid,
    output logic [           1:0] s_ready
);
  typedef logic [$clog2(BUFFER_WORDS)-1:0] address_t;

  logic running;
  logic [PATIENCE_BITS:0] still;  // cycles since a word moved
  wire halt = rst || still[PATIENCE_BITS];

  // ---- Stalls, from a linear-feedback shift register. The output also stops for 128 cycles of each 256.

  logic [15:0] noise;
  logic [7:0] phase;
  logic pause_send, pause_receive;

  always_ff @(posedge clk) begin
    noise <= {noise[14:0], noise[15] ^ noise[14] ^ noise[12] ^ noise[3]};
    phase <= phase + 1'b1;
    pause_send <= stalls && noise[0] && noise[7];
    pause_receive <= stalls && (noise[11] || phase[7]);
    if (rst) {noise, phase} <= {16'd1, 8'd0};
  end

  // ---- Sending. A word passes the buffer's own register, `read`, and then `next`. If the shell refuses it
  // there, it is `held` in `spare` and the rest stops. So the shell's ready, which comes late, meets few gates.

  word_t send_buffer[BUFFER_WORDS];
  word_t read, next, spare;
  count_t unsent;
  address_t send_at;
  logic [WORD_BYTES-1:0] last_keep;
  logic sending, read_valid, read_last, next_valid, next_last, held;

  wire issue = sending && !pause_send;
  wire refused = |(m_valid & ~m_ready);
  assign m_data = held ? spare : next;
  assign m_keep = m_last ? last_keep : '1;

  always_ff @(posedge clk) begin
    if (store) send_buffer[address_t'(unsent)] <= stored;
    if (!held) read <= send_buffer[send_at];
  end

  always_ff @(posedge clk) begin
    for (int i = 0; i < WORD_BYTES; i++) last_keep[i] <= last_bytes > 8'(i);
    if (!held) begin
      {read_valid, read_last} <= {issue, ends_batch && unsent == 1};
      {next, next_valid, next_last} <= {read, read_valid, read_last};
      spare <= next;
    end
    held <= refused;
    if (!refused) begin
      m_valid <= (held ? next_valid : read_valid) ? chosen : '0;
      m_last  <= held ? next_last : read_last;
    end
    if (!held && issue) {unsent, send_at, sending} <= {unsent - 1'b1, send_at + 1'b1, unsent != 1};
    if (store) unsent <= unsent + 1'b1;
    if (clear) {unsent, send_at} <= '0;
    if (start) sending <= unsent != '0;
    if (halt) {sending, read_valid, next_valid, held, m_valid} <= '0;
  end

  // ---- Receiving

  word_t receive_buffer[BUFFER_WORDS];
  word_t taken_data, fetching;
  count_t awaited;
  address_t receive_at, fetch_at;
  logic taken, taken_last, moved;

  always_ff @(posedge clk) begin
    if (taken) receive_buffer[receive_at] <= taken_data;
    fetching <= receive_buffer[fetch_at];
  end

  always_ff @(posedge clk) begin
    s_ready <= running && !pause_receive ? chosen : '0;
    {taken, taken_data, taken_last} <= {|(s_valid & s_ready), s_data[chosen[1]], s_last[chosen[1]]};
    if (taken) {awaited, receive_at} <= {awaited - 1'b1, receive_at + 1'b1};
    if (fetch) fetch_at <= fetch_at + 1'b1;
    fetched <= fetching;

    moved <= taken || |(m_valid & m_ready);
    still <= running && !moved ? still + 1'b1 : '0;
    if (!sending && !read_valid && m_valid == '0 && awaited == '0) running <= 1'b0;
    if (still[PATIENCE_BITS] || (taken && (awaited == '0 || taken_last != (awaited == 1)))) fault <= 1'b1;
    if (clear) {receive_at, fetch_at, fault} <= '0;
    if (start) {running, awaited} <= {1'b1, reply_words};
    if (halt) {running, s_ready, taken} <= '0;
  end

  assign busy = start || running || |s_ready || taken;
endmodule

`default_nettype wire
