// q is d, a cycle later. Synthesis may not merge these flip-flops with others that always hold the same value, so
// each keeps its few loads.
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
