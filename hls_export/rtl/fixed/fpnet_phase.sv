// The running phase of one column: adds the angle of each `inner` product, and gives the sum's cosine and sine.
//
// An inner product of 2^14 stands for 1, and is taken to be of about that size. Angles are in 512ths of a
// circle, and the phasor is that of the top seven bits, times 128. The phasor follows `start` by three cycles.
// With `first`, the phase starts again at zero.
`default_nettype none

module fpnet_phase #(
    parameter int BITS = 18
) (
    input  wire                  clk,
    input  wire                  start,
    input  wire                  first,
    input  wire  [1:0][BITS-1:0] inner,  // {imaginary, real}
    output logic [1:0][     8:0] phasor  // {sine, cosine}
);
  // atan(minor / major), at the centre of each cell. For each major of 0 to 7 eighths in turn, every minor in
  // 64ths that has no more eighths than it.
  localparam int ARCTANGENTS[288] = '{
      10, 29, 46, 59, 69, 77, 83, 88,
       3, 10, 17, 23, 29, 35, 40, 46, 50, 55, 59, 62, 66, 69, 72, 74,
       2,  6, 10, 14, 18, 22, 26, 29, 33, 36, 39, 43, 46, 48, 51, 54, 56, 59, 61, 63, 65, 67, 69, 71,
       1,  4,  7, 10, 13, 16, 19, 21, 24, 27, 29, 32, 34, 37, 39, 41, 43, 46, 48, 50, 51, 53, 55, 57,
      59, 60, 62, 63, 65, 66, 67, 69,
       1,  3,  6,  8, 10, 12, 15, 17, 19, 21, 23, 25, 27, 29, 31, 33, 35, 37, 39, 40, 42, 44, 46, 47,
      49, 50, 52, 53, 55, 56, 57, 59, 60, 61, 62, 63, 65, 66, 67, 68,
       1,  3,  5,  6,  8, 10, 12, 14, 16, 17, 19, 21, 23, 24, 26, 28, 29, 31, 32, 34, 36, 37, 39, 40,
      41, 43, 44, 46, 47, 48, 49, 51, 52, 53, 54, 55, 56, 58, 59, 60, 61, 62, 63, 64, 64, 65, 66, 67,
       1,  2,  4,  5,  7,  9, 10, 12, 13, 15, 16, 18, 19, 21, 22, 24, 25, 26, 28, 29, 31, 32, 33, 35,
      36, 37, 38, 40, 41, 42, 43, 44, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 59, 60,
      61, 62, 63, 64, 64, 65, 66, 67,
       1,  2,  3,  5,  6,  7,  9, 10, 11, 13, 14, 15, 17, 18, 19, 21, 22, 23, 24, 26, 27, 28, 29, 30,
      32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 43, 44, 45, 46, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55,
      55, 56, 57, 58, 59, 59, 60, 61, 62, 62, 63, 64, 64, 65, 66, 66
  };
  localparam int QUARTER_SINE[33] = '{
      0, 6, 13, 19, 25, 31, 37, 43, 49, 55, 60, 66, 71, 76, 81, 86, 91,
      95, 99, 103, 106, 110, 113, 116, 118, 121, 122, 124, 126, 127, 127, 128, 128
  };

  function automatic logic [8:0] sine(int i);
    int size = QUARTER_SINE[i%64 > 32 ? 64 - i % 64 : i % 64];
    return 9'(i % 128 < 64 ? size : -size);
  endfunction

  function automatic logic [7:0][63:0][6:0] arctangents();
    arctangents = '0;
    for (int major = 0; major < 8; major++) begin
      for (int minor = 0; minor < 8 * major + 8; minor++) begin
        arctangents[major][minor] = 7'(ARCTANGENTS[4*major*(major+1)+minor]);
      end
    end
  endfunction

  function automatic logic [127:0][1:0][8:0] phasors();
    for (int i = 0; i < 128; i++) phasors[i] = {sine(i), sine(i + 32)};
  endfunction

  // ---- Into the first octant

  logic [1:0][5:0] size;  // of each part, in 64ths
  logic [1:0] negative, quadrant;
  logic [8:0] address;
  logic clockwise;  // whether the angle is measured back from the quadrant's axis
  wire steep = size[1][5:3] > size[0][5:3];

  for (genvar part = 0; part < 2; part++) begin : g_part
    wire [BITS-9:0] magnitude = inner[part][BITS-1:8] ^ {(BITS - 8) {negative[part]}};
    wire unused_fraction = &inner[part][7:0];
    assign negative[part] = inner[part][BITS-1];
    assign size[part] = magnitude >> 6 == '0 ? magnitude[5:0] : '1;
  end

  always_ff @(posedge clk) begin
    address   <= steep ? {size[1][5:3], size[0]} : {size[0][5:3], size[1]};
    quadrant  <= {steep ? negative[1] : negative[0], steep};
    clockwise <= steep ^ negative[0] ^ negative[1];
  end

  // ---- The step is `angle` + `carry`, which negates without an adder of its own.

  logic [8:0] angle, phase;
  logic carry, started, restart, advance;
  logic [6:0] arctangent;
  logic [1:0][8:0] next_phasor;
  wire [8:0] next_phase = phase + angle + 9'(carry);

  fpnet_lookup #(7, 9, arctangents()) to_angle (.address, .word(arctangent));
  fpnet_lookup #(18, 7, phasors()) to_phasor (.address(next_phase[8:2]), .word(next_phasor));

  always_ff @(posedge clk) begin
    {started, restart, advance} <= {start, start && first, started};
    angle <= {quadrant - 2'(clockwise), arctangent ^ {7{clockwise}}};
    carry <= clockwise;
    if (advance) {phase, phasor} <= {next_phase, next_phasor};
    if (restart) {phase, angle, carry} <= '0;
  end
endmodule

`default_nettype wire
