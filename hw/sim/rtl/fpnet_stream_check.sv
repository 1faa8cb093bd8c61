// AXI's rule for a sender: once `valid` is high, it and `data` hold until `ready` takes the beat.
//
// Benches bind one of these to every stream. It only observes, and is no part of a design.
`default_nettype none

module fpnet_stream_check #(
    parameter int WIDTH = 8
) (
    input wire             clk,
    input wire             rst,
    input wire [WIDTH-1:0] data,
    input wire             valid,
    input wire             ready
);
  logic was_reset = 1'b0, waiting = 1'b0;
  logic [WIDTH-1:0] offered;

  always @(posedge clk) begin
    if (waiting && !rst) begin
      assert (valid) else $fatal(1, "valid fell before its beat was taken");
      assert (data == offered) else $fatal(1, "data changed before its beat was taken");
    end
    was_reset <= was_reset || rst;
    waiting   <= was_reset && !rst && valid && !ready;
    if (valid && !ready) offered <= data;
  end
endmodule

`default_nettype wire
