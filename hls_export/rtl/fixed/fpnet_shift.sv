// One level of a barrel shifter: y = x >> STEP * amount.
// It is kept apart, or synthesis would chain smaller multiplexers, and the path would be twice as deep.
`default_nettype none

(* keep_hierarchy = "yes" *)
module fpnet_shift #(
    parameter int IN_BITS  = 11,
    parameter int OUT_BITS = 8,
    parameter int STEP     = 1
) (
    input  wire  [ IN_BITS-1:0] x,
    input  wire  [         1:0] amount,
    output logic [OUT_BITS-1:0] y
);
  logic [3:0][OUT_BITS-1:0] choices;

  for (genvar i = 0; i < 4; i++) begin : g_choice
    assign choices[i] = OUT_BITS'(x >> i * STEP);
  end
  assign y = choices[amount];
endmodule

`default_nettype wire
