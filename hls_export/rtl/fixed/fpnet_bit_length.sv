// The position of the highest one in x, counted from 1; 0 if there is none. It has no register.
// It is a tree, and is kept apart so that synthesis does not trade its depth for area.
`default_nettype none

(* keep_hierarchy = "yes" *)
module fpnet_bit_length #(
    parameter  int BITS   = 15,
    localparam int LEVELS = $clog2(BITS + 1)
) (
    input  wire  [  BITS-1:0] x,
    output logic [LEVELS-1:0] length
);
  always_comb begin
    automatic logic [2**LEVELS-1:0] any = (2 ** LEVELS)'({x, 1'b1});
    automatic logic [2**LEVELS-1:0][LEVELS-1:0] position = '0;

    for (int level = 0; level < LEVELS; level++) begin
      for (int i = 0; i < 2 ** (LEVELS - 1 - level); i++) begin
        position[i] = any[2*i+1] ? position[2*i+1] | LEVELS'(1 << level) : position[2*i];
        any[i] = any[2*i+1] || any[2*i];
      end
    end
    length = position[0];
  end
endmodule

`default_nettype wire
