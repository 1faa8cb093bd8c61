// Counts and times what passes through the shell. `beat_in`, `body_out` and `record_done` mark handshakes.
//
//   frames, errors  Records made since reset, and those of them that are `faulty`.
//   latency         For the first frame of the latest batch, which meets an idle core: cycles from its
//                   first beat into the core to its last beat out of it, both counted.
//   batch_cycles    The cycles for which `in_batch` was last high.
//
// The counters wrap at 2^32.

`default_nettype none

module fpnet_shell_meter #(
    parameter int BODY_BEATS = 28
) (
    input  wire         clk,
    input  wire         rst,
    input  wire         in_batch,
    input  wire         beat_in,
    input  wire         body_out,
    input  wire         tail_offered,
    input  wire         record_done,
    input  wire         faulty,
    output logic [31:0] frames,
    output logic [31:0] errors,
    output logic [31:0] latency,
    output logic [31:0] batch_cycles
);
  if (BODY_BEATS < 0) begin : g_bad_body
    $fatal(1, "BODY_BEATS must not be negative, but is %0d", BODY_BEATS);
  end

  localparam int BEAT_BITS = $clog2(BODY_BEATS + 2);

  // Every event is counted one cycle late, which keeps the core's handshakes out of the counters' paths.
  logic in_batch_q, beat_in_q, body_out_q, tail_offered_q, record_done_q, faulty_q;
  logic core_started, tail_seen;
  logic [BEAT_BITS-1:0] body_seen;
  wire body_whole = BODY_BEATS == 0 || body_seen == BEAT_BITS'(BODY_BEATS);

  always_ff @(posedge clk) begin
    {in_batch_q, beat_in_q, body_out_q, tail_offered_q} <= {in_batch, beat_in, body_out, tail_offered};
    {record_done_q, faulty_q} <= {record_done && !rst, faulty};

    if (record_done_q) frames <= frames + 1;
    if (record_done_q && faulty_q) errors <= errors + 1;
    if (in_batch_q) batch_cycles <= batch_cycles + 1;

    core_started <= (core_started || beat_in_q) && in_batch_q;
    if (in_batch_q && (core_started || beat_in_q) && !(tail_seen && body_whole)) latency <= latency + 1;
    if (body_out_q && !body_whole) body_seen <= body_seen + 1'b1;
    if (tail_offered_q) tail_seen <= 1'b1;

    if (rst || (in_batch && !in_batch_q)) {batch_cycles, latency, body_seen, tail_seen} <= '0;
    if (rst) {frames, errors, in_batch_q} <= '0;
  end
endmodule

`default_nettype wire
