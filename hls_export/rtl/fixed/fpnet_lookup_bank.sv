// 64 words of fpnet_lookup: one LUT a bit.
// It is kept apart, or synthesis would bury it in deeper logic and move the address's register behind it.
`default_nettype none

(* keep_hierarchy = "yes" *)
module fpnet_lookup_bank #(
    parameter int                     WIDTH = 1,
    parameter logic [63:0][WIDTH-1:0] WORDS = '0
) (
    input  wire  [      5:0] address,
    output logic [WIDTH-1:0] word
);
  assign word = WORDS[address];
endmodule

`default_nettype wire
