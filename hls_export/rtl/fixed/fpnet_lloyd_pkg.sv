// The 2^b levels, on an 8-bit grid, that b bits stand for:
//
//   level[k] = floor(1.6 * 2^min(b, 5) * the normal distribution's quantile at (k + 1/2) / 2^b)
package fpnet_lloyd_pkg;

  // The upper half of the levels, for b = 1 to 7 in turn.
  localparam int LEVELS[1:127] = '{
      2,
      2, 7,
      2, 6, 11, 19,
      2, 6, 10, 14, 19, 25, 33, 47,
      2, 6, 10, 14, 18, 22, 27, 32, 37, 42, 48, 55, 62, 72, 85, 110,
      1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 26, 28, 30, 33,
      35, 38, 41, 43, 46, 50, 53, 56, 60, 65, 69, 75, 81, 90, 101, 123,
      0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
      16, 17, 18, 20, 21, 22, 23, 24, 25, 26, 27, 29, 30, 31, 32, 33,
      35, 36, 37, 39, 40, 41, 43, 44, 46, 47, 49, 50, 52, 54, 56, 57,
      59, 61, 64, 66, 68, 71, 73, 76, 80, 83, 87, 92, 98, 105, 116, 127
  };

  // Levels are numbered from -2^(bits - 1), and the lower half mirrors the upper.
  function automatic int level(int bits, int number);
    if (bits == 8) return number;
    return number < 0 ? ~LEVELS[2**(bits-1)+~number] : LEVELS[2**(bits-1)+number];
  endfunction

endpackage
