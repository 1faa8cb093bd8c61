// q is d, a cycle later. Synthesis may not drop these flip-flops for holding a constant, nor merge them with others
// that always hold the same value. So each keeps its own few loads.
`default_nettype none

(* keep_hierarchy = "yes" *)
module fpnet_own_register #(
    parameter int WIDTH = 1
) (
    input  wire              clk,
    input  wire  [WIDTH-1:0] d,
    output logic [WIDTH-1:0] q
);
  always_ff @(posedge clk) q <= d;
endmodule

`default_nettype wire
