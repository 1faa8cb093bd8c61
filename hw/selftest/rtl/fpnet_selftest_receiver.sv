// A UART's receiver: 8 data bits, no parity, one stop bit, and DIVIDER cycles a bit.
//
// `valid` marks one cycle for each byte. A byte whose stop bit is low is dropped, and so is a held-low line.
`default_nettype none

module fpnet_selftest_receiver #(
    parameter int DIVIDER = 16
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        line,
    output logic [7:0] data,
    output logic       valid
);
  typedef logic [$clog2(DIVIDER)-1:0] wait_t;

  (* ASYNC_REG = "TRUE" *) logic [1:0] synchroniser;
  logic earlier, busy;
  logic [3:0] position;  // 0 is the start bit, and 9 the stop bit
  wait_t waiting;  // cycles to the middle of the next bit

  wire level = synchroniser[1];
  wire sample = busy && waiting == '0;

  always_ff @(posedge clk) begin
    {earlier, synchroniser} <= {synchroniser, line};
    waiting <= sample ? wait_t'(DIVIDER - 1) : waiting - 1'b1;
    valid <= sample && position == 4'd9 && level;
    if (sample) begin
      position <= position + 1'b1;
      if (position != 4'd9) data <= {level, data[7:1]};
      if (position == 4'd9 || (position == 4'd0 && level)) busy <= 1'b0;
    end
    if (!busy) begin
      busy     <= earlier && !level;
      position <= '0;
      waiting  <= wait_t'(DIVIDER / 2 - 1);
    end
    if (rst) {busy, valid, earlier} <= '0;
  end
endmodule

`default_nettype wire
