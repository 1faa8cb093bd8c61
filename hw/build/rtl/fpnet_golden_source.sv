// Offers the beats of FILE in order, with random gaps.
`default_nettype none

module fpnet_golden_source #(
    parameter FILE = "",
    parameter int BITS = 8,
    parameter int BEATS = 1
) (
    input  wire             clk,
    input  wire             rst,
    output logic [BITS-1:0] data,
    output logic            valid,
    input  wire             ready
);
  logic [BITS-1:0] beats[BEATS];
  int next;
  initial $readmemh(FILE, beats);

  always @(posedge clk) begin
    if (rst) begin
      valid <= 1'b0;
      next  <= 0;
    end else if (!valid || ready) begin
      valid <= 1'b0;
      if (next < BEATS && $urandom_range(3) != 0) begin
        valid <= 1'b1;
        data  <= beats[next];
        next  <= next + 1;
      end
    end
  end
endmodule

`default_nettype wire
