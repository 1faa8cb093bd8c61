// A constant table of 128 or more words in LUTs, with no register: word = WORDS[address].
`default_nettype none

module fpnet_lookup #(
    parameter int                                    WIDTH        = 1,
    parameter int                                    ADDRESS_BITS = 7,
    parameter logic [2**ADDRESS_BITS-1:0][WIDTH-1:0] WORDS        = '0
) (
    input  wire  [ADDRESS_BITS-1:0] address,
    output logic [       WIDTH-1:0] word
);
  localparam int BANKS = 2 ** (ADDRESS_BITS - 6);

  logic [BANKS-1:0][WIDTH-1:0] words;

  for (genvar b = 0; b < BANKS; b++) begin : g_bank
    fpnet_lookup_bank #(WIDTH, WORDS[64*b+:64]) bank (.address(address[5:0]), .word(words[b]));
  end
  assign word = words[address[ADDRESS_BITS-1:6]];
endmodule

`default_nettype wire
