// Expects the beats of FILE and no more, with random back-pressure.
`default_nettype none

module fpnet_golden_sink #(
    parameter FILE = "",
    parameter int BITS = 8,
    parameter int BEATS = 1
) (
    input  wire             clk,
    input  wire             rst,
    input  wire  [BITS-1:0] data,
    input  wire             valid,
    output logic            ready,
    output wire             done
);
  logic [BITS-1:0] beats[BEATS];
  int next;
  initial $readmemh(FILE, beats);
  assign done = next == BEATS;

  always @(posedge clk) begin
    ready <= $urandom_range(3) != 0;
    if (rst) begin
      next <= 0;
    end else if (valid && ready) begin
      if (done) $fatal(1, "FAIL: a beat after the last of %s", FILE);
      if (data !== beats[next]) $fatal(1, "FAIL: line %0d of %s is %h, the core gave %h", next + 1, FILE, beats[next], data);
      next <= next + 1;
    end
  end
endmodule

`default_nettype wire
