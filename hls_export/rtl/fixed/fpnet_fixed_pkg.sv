// What the fixed-function steps share. Their arithmetic is defined in fpnet.model.fixed.
//
// A step takes a tone at most every GAP cycles, and passes it through stages that never stall. Between two
// stages a value is valid for GAP cycles, and a pulse marks the first: `start` into a stage, `done` out of it.
// A stage uses those cycles to share its multipliers.
package fpnet_fixed_pkg;
  import fpnet_pkg::*;

  typedef struct packed {logic signed [7:0] im, re;} entry_t;  // of a BFM; 128 stands for 1

  // The fewest steps in which `count` jobs pass through the fewest units, given `gap` cycles.
  function automatic int steps_for(int count, int gap);
    return ceil_div(count, ceil_div(count, gap));
  endfunction

  // Whether fpnet_dots has a multiplier for each product, and one adder for each sum.
  function automatic bit dots_are_direct(int terms, int gap);
    return gap == 1 && terms <= 6;
  endfunction

  // Whether that adder takes a second cycle: many terms and a long carry are too deep for one.
  function automatic bit adder_is_split(int terms, int bits);
    return terms > SUM_RADIX && bits > 32;
  endfunction

  function automatic int dots_cycles(int outputs, int terms, int gap, int bits = 32);
    int term_steps = steps_for(terms, gap);
    int steps = term_steps * steps_for(outputs, gap / term_steps);
    if (dots_are_direct(terms, gap)) return 2 + int'(adder_is_split(terms, bits));
    return steps + 4 + sum_stages(ceil_div(terms, term_steps));
  endfunction

  function automatic int rescale_cycles(int lanes, int gap);
    return steps_for(lanes, gap) + 2;
  endfunction

  function automatic int normalise_cycles(int columns, int lanes, int gap);
    return dots_cycles(columns, lanes, gap) + dots_cycles(columns * lanes, 1, gap);
  endfunction

  function automatic int eigenvector_cycles(int antennas, int gap);
    int gram_cycles = dots_cycles(4, 2 * antennas, gap, 31 + $clog2(2 * antennas + 1)) + 1;
    return gram_cycles + rescale_cycles(3, gap) + dots_cycles(1, 3, gap) + 2;
  endfunction

  // Saturates to -127..127.
  function automatic logic [7:0] to_lane(logic [8:0] x);
    if (x[8] ? !x[7] || x[6:0] == '0 : x[7]) return x[8] ? -8'd127 : 8'd127;
    return x[7:0];
  endfunction

  // round(sqrt(numerator / denominator)), for tables.
  function automatic int rounded_root(int numerator, int denominator);
    int twice = 0;
    for (int step = 1 << 12; step > 0; step /= 2) begin
      if ((twice + step) ** 2 <= 4 * numerator / denominator) twice += step;
    end
    return (twice + 1) / 2;
  endfunction

endpackage
