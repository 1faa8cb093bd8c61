// Takes a request apart. It is a SLIP frame (RFC 1055) of an 8-byte header, whole words, and a CRC-32.
//
// Bytes come at least four cycles apart. `begun` marks a request's first byte, `word_valid` each of its words
// and `ended` its end. From then on, `intact` tells whether its length and its CRC were right.
`default_nettype none

module fpnet_selftest_request
  import fpnet_selftest_pkg::*;
(
    input  wire        clk,
    input  wire        rst,
    input  wire  [7:0] s_data,
    input  wire        s_valid,
    output logic       begun,
    output header_t    header,
    output word_t      word,
    output logic       word_valid,
    output logic       ended,
    output logic       intact
);
  localparam logic [31:0] RESIDUE = 32'hDEBB_20E3;  // of any bytes followed by their own CRC

  logic [7:0] data;
  logic escaped, data_valid, delimiter, crc_right;
  logic [3:0] header_bytes;
  logic [$clog2(WORD_BYTES)-1:0] word_bytes;
  logic [31:0] crc;

  wire in_words = header_bytes[3];

  always_ff @(posedge clk) begin
    if (s_valid) escaped <= s_data == SLIP_ESC;
    data <= s_data;
    if (escaped && s_data == SLIP_ESC_END) data <= SLIP_END;
    if (escaped && s_data == SLIP_ESC_ESC) data <= SLIP_ESC;
    data_valid <= s_valid && s_data != SLIP_END && s_data != SLIP_ESC;
    delimiter <= s_valid && s_data == SLIP_END;

    if (data_valid) begin
      crc  <= crc_after(crc, data);
      word <= {data, word[$bits(word)-1:8]};
      if (in_words) word_bytes <= word_bytes + 1'b1;
      else {header, header_bytes} <= {data, header[$bits(header)-1:8], header_bytes + 1'b1};
    end
    begun <= data_valid && header_bytes == '0;
    word_valid <= data_valid && &word_bytes;
    crc_right <= crc == RESIDUE;

    ended <= delimiter && header_bytes != '0;
    if (delimiter) intact <= crc_right && word_bytes == 4;
    if (delimiter || rst) begin
      crc <= '1;
      {header_bytes, word_bytes} <= '0;
    end
    if (rst) {escaped, data_valid, delimiter, ended} <= '0;
  end
endmodule

`default_nettype wire
