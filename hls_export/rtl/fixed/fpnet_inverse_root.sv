// gain = 128 / sqrt(power), within 1.2%, with POINT fraction bits and no register.
//
// With power = m 4^e and m from 1 to 4, it is a table's 128 / sqrt(m), over 2^e. Each e has a table of its own:
// finding e first would make the path too deep. Mapped with its neighbours, it would come out deeper too.
`default_nettype none

(* keep_hierarchy = "yes" *)
module fpnet_inverse_root
  import fpnet_fixed_pkg::*;
#(
    parameter  int BITS  = 19,
    localparam int POINT = (BITS - 1) / 2  // the largest e
) (
    input  wire  [ BITS-1:0] power,
    output logic [POINT+7:0] gain
);
  // By 32 m, at the centre of each cell. It is zero where m is less than 1.
  function automatic logic [127:0][6:0] inverse_roots();
    for (int i = 0; i < 128; i++) inverse_roots[i] = i < 32 ? '0 : 7'(rounded_root(128 * 128 * 64, 2 * i + 1));
  endfunction
  localparam logic [127:0][6:0] INVERSE_ROOTS = inverse_roots();

  wire [2*POINT+6:0] padded = (2 * POINT + 7)'({power, 5'b0});

  always_comb begin
    gain = '0;
    for (int e = 0; e <= POINT; e++) begin
      if (padded >> 2 * e + 7 == '0) gain |= $bits(gain)'(INVERSE_ROOTS[padded[2*e+:7]]) << POINT - e;
    end
  end
endmodule

`default_nettype wire
