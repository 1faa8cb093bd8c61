// Sizes that more than one operator must agree on.
//
// All operators share one port convention. Streams follow AXI4-Stream's handshake and carry no tlast: frames
// have a fixed number of beats. Where there are several inputs or outputs, `s_data` and `m_data` are their
// concatenation, stream 0 lowest. Lane 0 is the lowest of a beat. `rst` is synchronous and clears control
// only. Each output comes from a FIFO, so no ready passes through an operator within one cycle. Nor does a
// valid, but for the fork at a core's input. An operator that is only wires, such as fpnet_concat, passes both.
package fpnet_pkg;

  // Bits of a counter that runs from 0 to count - 1.
  function automatic int index_bits(int count);
    return count > 1 ? $clog2(count) : 1;
  endfunction

  function automatic int ceil_div(int a, int b);
    return (a + b - 1) / b;
  endfunction

  // Four operands an adder keep a stage within six LUT levels.
  localparam int SUM_RADIX = 4;

  // Adder stages that fpnet_sum needs before its accumulator, which takes one operand itself.
  function automatic int sum_stages(int terms);
    int stages = 0;
    for (int left = terms; left >= SUM_RADIX; left = ceil_div(left, SUM_RADIX)) stages++;
    return stages;
  endfunction

  // Carries new weights to every table of a core, a byte at a time.
  typedef struct packed {
    logic        write;
    logic [31:0] address;
    logic [7:0]  data;
  } table_bus_t;

  // The addresses that a table takes on that bus.
  function automatic int table_bytes(int width, int depth);
    return 1 << $clog2(ceil_div(width, 8)) + $clog2(depth);
  endfunction

endpackage
