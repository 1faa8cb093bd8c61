// Divides steps by COUNT: `last` is a register, high while the next step is the last of COUNT.
`default_nettype none

module fpnet_divider #(
    parameter int COUNT = 2
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  step,
    output logic last
);
  logic [fpnet_pkg::index_bits(COUNT)-1:0] unused_index;

  fpnet_counter #(COUNT) counter (.clk, .rst, .step, .index(unused_index), .last);
endmodule

`default_nettype wire
