// A table that powers up with a $readmemh file. `word` follows `address` by one cycle, or by two from block RAM,
// whose output is too slow to reach a multiplier unregistered. A table of one word has it twice in its file,
// since Vivado may drop a $readmemh of one word.
//
// With BUS_BITS > 0 it is loadable: it takes the bytes that the bus carries for its addresses, which start at BASE
// and must come in order. A word takes a power of two of bytes: first any padding, then its own, lowest first.
// BASE is a multiple of fpnet_pkg::table_bytes(WIDTH, DEPTH), and BUS_BITS is how much of the address counts.
`default_nettype none

module fpnet_table
  import fpnet_pkg::*;
#(
    parameter int WIDTH    = 8,
    parameter int DEPTH    = 2,
    parameter bit BLOCK    = 0,  // in block RAM, not LUTs
    parameter bit OPAQUE   = 0,  // synthesis may not use that some bits of `word` are constant, or equal
    parameter     FILE     = "",
    parameter int BUS_BITS = 0,
    parameter int BASE     = 0
) (
    input  wire                          clk,
    input  wire  [index_bits(DEPTH)-1:0] address,
    output logic [WIDTH-1:0]             word,
    input  wire  table_bus_t             table_bus
);
  // synthesis translate_off
  initial begin : find_file
    automatic int file = $fopen(FILE, "r");
    if (file == 0) $fatal(1, "%m cannot open %s. Run the simulation in the folder that holds it.", FILE);
    $fclose(file);
  end
  // synthesis translate_on

  // ---- Loading. A word is written with each of its bytes, and is whole with the last.

  localparam int BYTES = ceil_div(WIDTH, 8);
  localparam int BYTE_BITS = $clog2(BYTES);
  localparam int SPAN_BITS = $clog2(table_bytes(WIDTH, DEPTH));

  logic write;
  logic [index_bits(DEPTH)-1:0] write_address;
  logic [BYTES-1:0][7:0] bytes;
  wire [WIDTH-1:0] written = WIDTH'(bytes);
  wire unused = &{table_bus, address, write, write_address, bytes, written};

  if (BUS_BITS == 0) begin : g_fixed
    assign {write, write_address, bytes} = '0;
  end else begin : g_loadable
    wire [31:0] place = 32'(table_bus.address[BUS_BITS-1:0]);
    wire [index_bits(DEPTH)-1:0] index = DEPTH > 1 ? place[BYTE_BITS+:index_bits(DEPTH)] : '0;
    wire ours = place >> SPAN_BITS == BASE >> SPAN_BITS && int'(index) < DEPTH;

    initial write = 1'b0;  // no reset reaches a table, so nothing may be written at power-up
    always @(posedge clk) write <= table_bus.write && ours;
    always_ff @(posedge clk) begin
      write_address  <= index;
      bytes[BYTES-1] <= table_bus.data;
      for (int b = 0; b < BYTES - 1; b++) if (write) bytes[b] <= bytes[b+1];
    end
  end

  // ---- The words

  logic [WIDTH-1:0] read;

  if (DEPTH == 1) begin : g_register
    (* ram_style = "registers" *) logic [WIDTH-1:0] words[2];
    initial $readmemh(FILE, words);
    always @(posedge clk) if (write) words[0] <= written;
    assign read = words[0];
  end else if (BLOCK && BUS_BITS == 0) begin : g_block_rom
    (* rom_style = "block" *) logic [WIDTH-1:0] words[DEPTH];
    initial $readmemh(FILE, words);
    always_ff @(posedge clk) read <= words[address];
  end else if (BLOCK) begin : g_block_ram
    (* ram_style = "block", no_rw_check *) logic [WIDTH-1:0] words[DEPTH];
    initial $readmemh(FILE, words);
    always @(posedge clk) if (write) words[write_address] <= written;
    always_ff @(posedge clk) read <= words[address];
  end else if (BUS_BITS > 0) begin : g_lut_ram
    (* ram_style = "distributed" *) logic [WIDTH-1:0] words[DEPTH];
    initial $readmemh(FILE, words);
    always @(posedge clk) if (write) words[write_address] <= written;
    assign read = words[address];
  end else begin : g_lut_rom
    (* rom_style = "distributed" *) logic [WIDTH-1:0] words[DEPTH];
    initial $readmemh(FILE, words);
    assign read = words[address];
  end

  if (OPAQUE) begin : g_opaque
    fpnet_own_register #(WIDTH) register (.clk, .d(read), .q(word));
  end else if (DEPTH == 1) begin : g_constant
    assign word = read;
  end else begin : g_plain
    always_ff @(posedge clk) word <= read;
  end
endmodule

`default_nettype wire
