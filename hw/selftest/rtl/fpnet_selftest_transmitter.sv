// A UART's transmitter: 8 data bits, no parity, one stop bit, and DIVIDER cycles a bit.
`default_nettype none

module fpnet_selftest_transmitter #(
    parameter int DIVIDER = 16
) (
    input  wire        clk,
    input  wire        rst,
    input  wire  [7:0] data,
    input  wire        valid,
    output logic       ready,
    output logic       line
);
  typedef logic [$clog2(DIVIDER)-1:0] wait_t;

  logic [7:0] unsent;
  logic [3:0] position;  // 0 is the start bit, and 9 the stop bit
  wait_t waiting;

  always_ff @(posedge clk) begin
    waiting <= waiting - 1'b1;
    if (ready) begin
      {unsent, line} <= {data, !valid};
      ready    <= !valid;
      position <= '0;
      waiting  <= wait_t'(DIVIDER - 1);
    end else if (waiting == '0) begin
      {unsent, line} <= {1'b1, unsent};
      ready    <= position == 4'd9;
      position <= position + 1'b1;
      waiting  <= wait_t'(DIVIDER - 1);
    end
    if (rst) {ready, line} <= '1;
  end
endmodule

`default_nettype wire
