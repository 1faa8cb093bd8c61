// Gives a reply byte by byte: the outcome, a 32-bit value, `words` words, and the CRC-32 of all that.
//
// `start` takes the outcome, the value and the count. `next` marks that `word` was taken; the following one
// must be there eight cycles later.
`default_nettype none

module fpnet_selftest_reply
  import fpnet_selftest_pkg::*;
(
    input  wire         clk,
    input  wire         rst,
    input  wire         start,
    input  wire  [ 7:0] outcome,
    input  wire  [31:0] value,
    input  wire count_t words,
    input  wire word_t  word,
    output logic        next,
    output logic        busy,
    output wire  [ 7:0] m_data,
    output logic        m_valid,
    input  wire         m_ready
);
  word_t unsent;
  logic [7:0] bytes_left;
  count_t words_left;
  logic [31:0] crc;
  logic sent, emptied, send_crc, crc_sent;

  assign m_data = unsent[7:0];

  always_ff @(posedge clk) begin
    sent <= m_valid && m_ready;
    emptied <= sent && bytes_left == 8'd1;
    next <= emptied && words_left != '0;
    send_crc <= emptied && words_left == '0 && !crc_sent;
    m_valid <= (m_valid && !m_ready) || (sent && bytes_left != 8'd1) || start || next || send_crc;

    if (sent) begin
      {unsent, bytes_left} <= {unsent >> 8, bytes_left - 1'b1};
      crc <= crc_after(crc, m_data);
    end
    if (next) {unsent, bytes_left, words_left} <= {word, 8'(WORD_BYTES), words_left - 1'b1};
    if (send_crc) {unsent[31:0], bytes_left, crc_sent} <= {~crc, 8'd4, 1'b1};
    if (emptied && crc_sent) busy <= 1'b0;
    if (start) begin
      {unsent[39:0], bytes_left, words_left} <= {value, outcome, 8'd5, words};
      {crc, crc_sent, busy} <= {32'hFFFF_FFFF, 2'b01};
    end
    if (rst) {sent, emptied, next, send_crc, m_valid, busy} <= '0;
  end
endmodule

`default_nettype wire
