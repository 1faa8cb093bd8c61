// Random pauses for one port of a bench, in stretches that run from never pausing to a dead stop.
// A stretch lasts up to 8, 40 or `longest` cycles, which is enough to fill every FIFO. 0 means no pauses.
`default_nettype none

module fpnet_bench_pauses (
    input  wire         clk,
    input  wire  [31:0] longest,
    output wire         pause
);
  localparam int PERCENTS[8] = '{0, 0, 0, 10, 30, 60, 90, 100};

  int unsigned left = 0, percent = 0;
  logic drawn = 1'b0;
  assign pause = drawn && longest != 0;

  always @(posedge clk) begin
    if (longest == 0) {left, percent} <= '0;
    else if (left == 0) begin
      automatic int unsigned limits[3] = '{8, 40, longest};
      automatic int unsigned limit = limits[$urandom%3];
      percent <= PERCENTS[$urandom%8];
      left <= $urandom % limit;
    end else left <= left - 1;
    drawn <= percent != 0 && $urandom % 100 < percent;
  end
endmodule

`default_nettype wire
