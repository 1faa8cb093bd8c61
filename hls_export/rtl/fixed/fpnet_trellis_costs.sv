// For a value x and a field of `bits`: the four levels nearest to x, and what each costs. Three cycles.
//
// `first` is the lowest of their numbers. costs[d] belongs to the one whose number is d modulo 4: its squared
// error beyond the best of the four. A width that WIDTHS lacks, such as zero, costs nothing.
`default_nettype none

module fpnet_trellis_costs
  import fpnet_lloyd_pkg::*;
#(
    parameter bit [6:1] WIDTHS = 6'b000011  // that need a table
) (
    input  wire             clk,
    input  wire  [7:0]      x,
    input  wire  [2:0]      bits,
    output logic [6:0]      first,
    output logic [3:0][4:0] costs
);
  typedef struct packed {
    logic [6:0]      first;
    logic [3:0][4:0] costs;
  } entry_t;

  // For each x that is not negative.
  function automatic logic [127:0][$bits(entry_t)-1:0] entries(int width);
    int numbers = 2 ** width, weight = width > 4 ? 4 ** (width - 4) : 1, below = -1;
    for (int value = 0; value < 128; value++) begin
      int lowest, error[4], least = 1 << 30;
      entry_t entry;
      while (below + 1 < numbers && level(width + 1, (below + 1) % numbers) <= value) below++;
      lowest = below - 1 > numbers - 4 ? numbers - 4 : below - 1;
      for (int number = lowest; number < lowest + 4; number++) begin
        error[number&3] = weight * (level(width + 1, number) - value) * (level(width + 1, number) - value);
        if (error[number&3] < least) least = error[number&3];
      end
      entry.first = 7'(lowest);
      for (int d = 0; d < 4; d++) entry.costs[d] = error[d] - least > 127 ? 5'd31 : 5'((error[d] - least) / 4);
      entries[value] = entry;
    end
  endfunction

  logic [6:0] size;
  logic [2:0] width;
  logic [1:0] negative;
  entry_t [7:0] by_width;
  entry_t entry;

  assign {by_width[7], by_width[0]} = '0;
  for (genvar w = 1; w <= 6; w++) begin : g_width
    if (WIDTHS[w]) begin : g_table
      fpnet_lookup #($bits(entry_t), 7, entries(w)) lookup (.address(size), .word(by_width[w]));
    end else begin : g_absent
      assign by_width[w] = '0;
    end
  end

  always_ff @(posedge clk) begin
    size     <= x[6:0] ^ {7{x[7]}};
    width    <= bits;
    negative <= {negative[0], x[7]};
    entry    <= by_width[width];
    // A negative value mirrors ~x: each number k becomes ~k.
    first    <= negative[1] ? ~(entry.first + 7'd3) : entry.first;
    for (int d = 0; d < 4; d++) costs[d] <= negative[1] ? entry.costs[3-d] : entry.costs[d];
  end
endmodule

`default_nettype wire
