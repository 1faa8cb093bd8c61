// Plays a file onto a stream, a hexadecimal beat a line, from when `play` rises. `rst` drops the rest.
// The file is <NAME>.hex in the folder that the plusarg `exchange` names. Between beats, `data` is junk.
`default_nettype none

module fpnet_bench_source #(
    parameter int    WIDTH = 8,
    parameter string NAME  = ""
) (
    input  wire              clk,
    input  wire              rst,
    input  wire              play,
    input  wire              pause,
    output logic [WIDTH-1:0] data,
    output logic             valid,
    input  wire              ready
);
  string folder;
  int file = 0;
  logic playing = 1'b0;
  logic [WIDTH-1:0] beat;

  initial begin
    valid = 1'b0;
    void'($value$plusargs("exchange=%s", folder));
  end

  always @(posedge clk) begin
    automatic logic spent = rst;
    playing <= play;
    if (play && !playing) file = $fopen({folder, "/", NAME, ".hex"}, "r");
    if (!valid || ready) begin
      {data, valid} <= {~data, 1'b0};
      if (file != 0 && !pause) begin
        if ($fscanf(file, "%h", beat) == 1) {data, valid} <= {beat, 1'b1};
        else spent = 1'b1;
      end
    end
    if (spent && file != 0) begin
      $fclose(file);
      file = 0;
    end
    if (rst) valid <= 1'b0;
  end
endmodule

`default_nettype wire
