// Reads a weights file, a byte a beat, into a core's tables.
//
//   bytes  0-19  SIGNATURE, byte 0 lowest: it names the core and its architecture
//         20-31  `digest`, then `threshold`, both little-endian
//         32-    TABLE_BYTES bytes for table addresses 0 and up; padding; the CRC-32 of all before it
//
// A load begins once the core is `drained`, and ends with `s_last` or `rst`. `ok` falls at its first byte. It
// rises again 33 cycles after the last, if the signature, the length and the checksum were right; `busy` lasts
// until then. In those cycles `digest` and `threshold` shift in from the stored header, as zeros after a
// refusal. Power-up is like the end of a good load, of the model whose header is in HEADER_FILE.
//
// No reset may make half a model look whole, so the state has initial values in place of one.
`default_nettype none

module fpnet_loader #(
    parameter logic [19:0][7:0] SIGNATURE    = '0,
    parameter int               TABLE_BYTES  = 100,
    parameter int               ADDRESS_BITS = 7,
    parameter                   HEADER_FILE  = ""
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire  [             7:0] s_data,
    input  wire                     s_last,
    input  wire                     s_valid,
    output wire                     s_ready,
    input  wire                     drained,
    output wire                     busy,
    output wire                     ok,
    output logic [            63:0] digest,
    output logic [            31:0] threshold,
    output logic                    table_write,
    output logic [ADDRESS_BITS-1:0] table_address,
    output logic [             7:0] table_data
);
  if (ADDRESS_BITS < 6 || TABLE_BYTES < 1 || TABLE_BYTES > 2 ** ADDRESS_BITS) begin : g_check
    $fatal(1, "%0d address bits are fewer than 6, or miss some of %0d bytes", ADDRESS_BITS, TABLE_BYTES);
  end

  // CRC-32 as in zlib and Ethernet. Any message with its own checksum after it leaves RESIDUE.
  localparam logic [31:0] POLYNOMIAL = 32'hEDB8_8320, RESIDUE = 32'hDEBB_20E3;

  function automatic logic [31:0] crc_after(logic [31:0] state, logic [7:0] data);
    crc_after = state ^ 32'(data);
    for (int i = 0; i < 8; i++) crc_after = crc_after >> 1 ^ (crc_after[0] ? POLYNOMIAL : '0);
  endfunction

  // The signature is checked by the state that it leaves, which takes half the LUTs of a check of each byte.
  function automatic logic [31:0] signature_crc();
    signature_crc = '1;
    for (int i = 0; i < 20; i++) signature_crc = crc_after(signature_crc, SIGNATURE[i]);
  endfunction

  localparam logic [31:0] SIGNATURE_CRC = signature_crc();

  (* ram_style = "distributed" *) logic [7:0] header[32];
  initial $readmemh(HEADER_FILE, header);

  logic loading, settling, whole, sound;
  logic in_tables, past_tables, spoiled;
  logic [ADDRESS_BITS-1:0] position;  // within the header, and then within the tables
  logic [31:0] crc;

  initial {loading, settling, whole, table_write, position} = {4'b0110, ADDRESS_BITS'(0)};
  initial {sound, in_tables, past_tables, spoiled, crc} = {4'b1010, RESIDUE};

  wire [4:0] header_index = position[4:0];
  wire take = s_valid && loading;
  wire begins = s_valid && drained && !busy && !rst;
  wire ends = loading && (rst || (s_valid && s_last));
  wire in_header = !in_tables && !past_tables;
  wire header_ends = &header_index && (settling || (take && in_header));

  assign s_ready = loading;
  assign busy = loading || settling;
  assign ok = whole;

  always @(posedge clk) begin
    if (take || settling) position <= position + 1'b1;
    if (header_ends || ends) position <= '0;

    if (take) begin
      crc <= crc_after(crc, s_data);
      if (in_header && header_index == 20 && crc != SIGNATURE_CRC) spoiled <= 1'b1;
      if (header_ends) in_tables <= 1'b1;
      if (in_tables && position == ADDRESS_BITS'(TABLE_BYTES - 1)) {in_tables, past_tables} <= 2'b01;
    end
    if (take && in_header) header[header_index] <= s_data;
    table_write   <= take && in_tables;
    table_address <= position;
    table_data    <= s_data;

    sound <= crc == RESIDUE && past_tables && !spoiled;
    if (settling) {threshold, digest} <= {sound ? header[header_index] : 8'd0, threshold, digest[63:8]};
    if (settling && header_ends) {settling, whole} <= {1'b0, sound};

    if (begins) {loading, whole, in_tables, past_tables, spoiled, crc} <= {5'b10000, 32'hFFFF_FFFF};
    if (ends) {loading, settling} <= 2'b01;
    if (loading && rst) spoiled <= 1'b1;
  end
endmodule

`default_nettype wire
