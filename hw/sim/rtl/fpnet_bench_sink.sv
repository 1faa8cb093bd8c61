// Takes a stream's beats into <NAME>.hex, in the folder that the plusarg `exchange` names: a line holds the
// beat and its cycle, both hexadecimal. `taken` counts them, and `flush` brings the file up to date.
`default_nettype none

module fpnet_bench_sink #(
    parameter int    WIDTH = 8,
    parameter string NAME  = ""
) (
    input  wire              clk,
    input  wire              rst,
    input  wire              flush,
    input  wire              pause,
    input  wire  [WIDTH-1:0] data,
    input  wire              valid,
    output wire              ready,
    output logic [     63:0] taken
);
  string folder;
  int file;
  longint cycle = 0;
  logic was_reset = 1'b0;  // the random state at time 0 can hold a clock edge

  initial begin
    taken = 0;
    void'($value$plusargs("exchange=%s", folder));
    file = $fopen({folder, "/", NAME, ".hex"}, "a");
  end

  assign ready = !pause;

  always @(posedge clk) begin
    cycle <= cycle + 1;
    was_reset <= was_reset || rst;
    if (valid && ready && was_reset && !rst) begin
      $fwrite(file, "%h %0h\n", data, cycle);
      taken <= taken + 1;
    end
    if (flush) $fflush(file);
  end
endmodule

`default_nettype wire
