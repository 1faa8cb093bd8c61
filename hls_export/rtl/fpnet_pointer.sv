// An index that steps from 0 to COUNT - 1 and round again.
`default_nettype none

module fpnet_pointer #(
    parameter  int COUNT = 2,
    localparam int BITS  = fpnet_pkg::index_bits(COUNT)
) (
    input  wire             clk,
    input  wire             rst,
    input  wire             step,
    output logic [BITS-1:0] index
);
  if (COUNT == 2 ** BITS) begin : g_overflowing
    always_ff @(posedge clk) begin
      if (rst) index <= '0;
      else if (step) index <= index + 1'b1;
    end
  end else begin : g_compared
    logic unused_last;
    fpnet_counter #(COUNT) counter (.clk, .rst, .step, .index, .last(unused_last));
  end
endmodule

`default_nettype wire
