// A window that slides over the TONES beats of a frame: output beat t holds tones t - TAPS/2 to t + TAPS/2,
// the earliest lowest, with zeros beyond the frame's ends. A frame takes TONES + TAPS/2 shifts.
//
// It is the input register of fpnet_matrix, not an operator: `m_ready` reaches `s_ready` within the cycle.
`default_nettype none

module fpnet_window #(
    parameter int WIDTH = 8,
    parameter int TONES = 4,
    parameter int TAPS  = 3
) (
    input  wire                        clk,
    input  wire                        rst,
    input  wire  [WIDTH-1:0]           s_data,
    input  wire                        s_valid,
    output logic                       s_ready,
    output logic [TAPS-1:0][WIDTH-1:0] m_data,
    output logic                       m_valid,
    input  wire                        m_ready
);
  localparam int HALF = TAPS / 2;

  if (TAPS < 3 || TAPS % 2 == 0 || TONES <= HALF) begin : g_check
    $error("fpnet_window: TAPS is %0d, but must be odd, from 3 to twice the %0d tones", TAPS, TONES);
  end

  // The zeros that end a frame also pad the start of the next. So reset starts with them.
  logic padding, tones_done, padding_done;
  logic [HALF-1:0] is_tone;  // of the taps after the centre, the oldest in bit 0
  wire free = !m_valid || m_ready;
  wire shift = free && (padding || s_valid);
  assign s_ready = free && !padding;

  fpnet_divider #(TONES) tone (.clk, .rst, .step(shift && !padding), .last(tones_done));
  fpnet_divider #(HALF) zero (.clk, .rst, .step(shift && padding), .last(padding_done));

  always_ff @(posedge clk) begin
    if (free) m_valid <= shift && is_tone[0];
    if (shift) begin
      m_data  <= {padding ? '0 : s_data, m_data[TAPS-1:1]};
      is_tone <= HALF'({!padding, is_tone} >> 1);
      padding <= padding ? !padding_done : tones_done;
    end
    if (rst) begin
      m_valid <= 1'b0;
      is_tone <= '0;
      padding <= 1'b1;
    end
  end
endmodule

`default_nettype wire
