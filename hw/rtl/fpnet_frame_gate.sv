// Holds a core's input back between two frames, and says when the core has given all that it owes.
//
// Port 0 is the core's input and the others are its outputs: a frame is BEATS[p] beats on port p, and
// `taken[p]` marks each. The input passes while `open` is high. With `hold`, `open` falls at the end of a frame,
// or between frames while no beat is `offered`, so no offer is ever withdrawn. `drained` follows once every
// frame that went in has come out. Fewer than 2^12 frames may be inside.
`default_nettype none

module fpnet_frame_gate #(
    parameter int                   PORTS = 2,
    parameter bit [PORTS-1:0][15:0] BEATS = {16'd1, 16'd28}
) (
    input  wire              clk,
    input  wire              rst,
    input  wire              hold,
    input  wire              offered,
    input  wire  [PORTS-1:0] taken,
    output logic             open,
    output logic             drained
);
  logic [PORTS-1:0] level;  // as many frames have crossed this port as the input
  logic [PORTS-1:0] in_frame, last_beat;

  for (genvar p = 0; p < PORTS; p++) begin : g_port
    localparam int LAST = int'(BEATS[p]) - 1, BEAT_BITS = $clog2(LAST + 2);
    logic [BEAT_BITS-1:0] beat;
    logic [11:0] frames;

    assign last_beat[p] = LAST == 0 || beat == BEAT_BITS'(LAST);
    assign level[p] = frames == g_port[0].frames;

    always_ff @(posedge clk) begin
      if (taken[p]) {beat, in_frame[p]} <= last_beat[p] ? '0 : {beat + 1'b1, 1'b1};
      if (taken[p] && last_beat[p]) frames <= frames + 1'b1;
      if (rst) {beat, in_frame[p], frames} <= '0;
    end
  end

  wire may_close = taken[0] ? last_beat[0] : !in_frame[0] && !offered;
  wire unused_outputs = |in_frame[PORTS-1:1];

  initial drained = 1'b0;  // or a load might begin before the first reset
  always @(posedge clk) begin
    open <= !hold || (open && !may_close && !rst);
    drained <= hold && !open && &level && !rst;
  end
endmodule

`default_nettype wire
