// Holds a vector of BEATS beats and gives it TIMES times over. The first time follows the input, two cycles
// behind it. The next vector is taken from the cycle in which the very last beat is first offered.
//
// It is the input buffer of fpnet_matrix, not an operator.
`default_nettype none

module fpnet_replay #(
    parameter int WIDTH = 8,
    parameter int BEATS = 4,
    parameter int TIMES = 2,
    parameter bit BLOCK = 0   // in block RAM, not LUTs
) (
    input  wire              clk,
    input  wire              rst,
    input  wire  [WIDTH-1:0] s_data,
    input  wire              s_valid,
    output logic             s_ready,
    output logic [WIDTH-1:0] m_data,
    output logic             m_valid,
    input  wire              m_ready
);
  if (BEATS < 2 || TIMES < 2) begin : g_check
    $error("fpnet_replay: %0d beats, %0d times over; both must be 2 or more", BEATS, TIMES);
  end

  logic [$clog2(BEATS)-1:0] head, tail;
  logic last_written, last_read, last_time;
  wire write = s_valid && s_ready;
  wire free = !m_valid || m_ready;
  wire read = free && (!s_ready || head != tail);

  fpnet_counter #(BEATS) writes (.clk, .rst, .step(write), .index(tail), .last(last_written));
  fpnet_counter #(BEATS) reads (.clk, .rst, .step(read), .index(head), .last(last_read));
  // The last beat is read only once the vector is whole, so this step needs no comparison.
  wire time_done = free && !s_ready && last_read;
  fpnet_divider #(TIMES) times (.clk, .rst, .step(time_done), .last(last_time));

  always_ff @(posedge clk) begin
    s_ready <= rst || (s_ready ? !(write && last_written) : time_done && last_time);
    m_valid <= !rst && (read || !free);
  end

  // The free slot is written whether or not its beat has come, which keeps `s_valid` off the wide enable.
  if (BLOCK) begin : g_block
    (* ram_style = "block", no_rw_check *) logic [WIDTH-1:0] slots[BEATS];
    always_ff @(posedge clk) if (s_ready) slots[tail] <= s_data;
    always_ff @(posedge clk) if (free) m_data <= slots[head];
  end else begin : g_luts
    (* ram_style = "distributed" *) logic [WIDTH-1:0] slots[BEATS];
    always_ff @(posedge clk) if (s_ready) slots[tail] <= s_data;
    always_ff @(posedge clk) if (free) m_data <= slots[head];
  end
endmodule

`default_nettype wire
