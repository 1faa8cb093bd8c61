// Sends one batch from the DMA to the core's weights port, a byte a cycle, instead of to its frames.
//
// After `load_asked`, the next batch to begin is a weights file: one that is under way ends first, with the
// old model. `load_awaited` is high from then until the core has taken the file's last byte.

`default_nettype none

module fpnet_shell_diverter #(
    parameter int WORD_BYTES = 8
) (
    input  wire                        clk,
    input  wire                        rst,
    input  wire                        load_asked,
    output wire                        load_awaited,
    input  wire                        in_batch,
    input  wire  [WORD_BYTES-1:0][7:0] s_data,
    input  wire  [WORD_BYTES-1:0]      s_keep,
    input  wire                        s_last,
    input  wire                        s_valid,
    output wire                        s_ready,
    output wire                        frames_valid,
    input  wire                        frames_ready,
    output logic [           7:0]      m_data,
    output logic                       m_last,
    output logic                       m_valid,
    input  wire                        m_ready
);
  logic [$clog2(WORD_BYTES)-1:0] index;  // of the byte within its word
  logic asked;
  logic word_spent;  // all its bytes have gone on, so it is taken now

  wire diverted = asked && !in_batch;
  wire step = diverted && s_valid && !word_spent && (!m_valid || m_ready);
  wire [WORD_BYTES-1:0] followed = s_keep >> 1;  // bit i: byte i is not its word's last
  wire word_ends = !followed[index];

  assign frames_valid = s_valid && !diverted;
  assign s_ready = diverted ? word_spent : frames_ready;
  assign load_awaited = asked || m_valid;

  always_ff @(posedge clk) begin
    if (m_ready) m_valid <= 1'b0;
    if (step) begin
      {m_data, m_last, m_valid} <= {s_data[index], s_last && word_ends, 1'b1};
      index <= index + 1'b1;
    end
    word_spent <= step && word_ends;
    if (word_spent || rst) index <= '0;
    asked <= load_asked || (asked && !(word_spent && s_last));
    if (rst) {asked, word_spent, m_valid} <= '0;
  end
endmodule

`default_nettype wire
