// The shell's AXI4-Lite registers, which fpnet_shell_pkg lists.
//
// `stream_rst` follows, by one cycle, `rst` or CONTROL's RESET. `load_asked` marks a write that sets CONTROL's
// LOAD. Writes honour their byte strobes. Other addresses read as zero and ignore writes, and every response
// is OKAY, since Linux answers a bus error by killing the process. No output depends on an input within a
// cycle.

`default_nettype none

module fpnet_shell_registers
  import fpnet_shell_pkg::*;
#(
    parameter logic [31:0] ID = '0,
    parameter logic [31:0] ARCHITECTURE = '0
) (
    input  wire         clk,
    input  wire         rst,
    input  wire  [11:0] s_axi_awaddr,
    input  wire         s_axi_awvalid,
    output wire         s_axi_awready,
    input  wire  [31:0] s_axi_wdata,
    input  wire  [ 3:0] s_axi_wstrb,
    input  wire         s_axi_wvalid,
    output wire         s_axi_wready,
    output wire  [ 1:0] s_axi_bresp,
    output logic        s_axi_bvalid,
    input  wire         s_axi_bready,
    input  wire  [11:0] s_axi_araddr,
    input  wire         s_axi_arvalid,
    output wire         s_axi_arready,
    output logic [31:0] s_axi_rdata,
    output wire  [ 1:0] s_axi_rresp,
    output logic        s_axi_rvalid,
    input  wire         s_axi_rready,
    output logic        stream_rst,
    input  wire  [63:0] digest,
    input  wire  [31:0] model_threshold,
    output logic [31:0] threshold,
    output logic        load_asked,
    input  wire         load_awaited,
    input  wire         weights_busy,
    input  wire         weights_ok,
    input  wire  [31:0] frames,
    input  wire  [31:0] errors,
    input  wire  [31:0] latency,
    input  wire  [31:0] batch_cycles
);
  localparam logic [1:0] OKAY = 2'b00;

  // ---- Writes. Address and data are taken together, in the cycle after both are offered.

  wire [11:0] write_at = s_axi_awaddr & ~12'd3;
  logic writing, to_control, to_threshold, held_in_reset, model_changed;
  wire offered = s_axi_awvalid && s_axi_wvalid && !writing && !s_axi_bvalid;

  assign s_axi_awready = writing;
  assign s_axi_wready  = writing;
  assign s_axi_bresp   = OKAY;

  always_ff @(posedge clk) begin
    writing <= offered;
    to_control <= offered && write_at == REG_CONTROL && s_axi_wstrb[0];
    to_threshold <= offered && write_at == REG_THRESHOLD;
    s_axi_bvalid <= writing || (s_axi_bvalid && !s_axi_bready);

    if (to_control) held_in_reset <= s_axi_wdata[CONTROL_RESET];
    load_asked <= to_control && s_axi_wdata[CONTROL_LOAD];
    stream_rst <= rst || held_in_reset;

    for (int i = 0; i < 4; i++) if (to_threshold && s_axi_wstrb[i]) threshold[8*i+:8] <= s_axi_wdata[8*i+:8];
    model_changed <= rst || weights_busy;
    if (model_changed) threshold <= model_threshold;

    if (rst) {writing, to_control, to_threshold, s_axi_bvalid, held_in_reset} <= '0;
  end

  // ---- Reads. Registered selects, a cycle ahead, make each bit two LUTs.

  wire [11:2] read_at = s_axi_araddr[11:2];
  wire unused_byte_address = ^s_axi_araddr[1:0];
  wire [31:0] control = 32'(held_in_reset) << CONTROL_RESET | 32'(load_awaited) << CONTROL_LOAD;
  wire [31:0] status = 32'(!weights_ok) << STATUS_NO_WEIGHTS | 32'(load_awaited || weights_busy) << STATUS_LOADING;

  logic [3:0][31:0] counters, words;  // each by bits 3:2 of its offset
  always_comb begin
    counters[REG_FRAMES[3:2]] = frames;
    counters[REG_ERRORS[3:2]] = errors;
    counters[REG_LATENCY[3:2]] = latency;
    counters[REG_BATCH_CYCLES[3:2]] = batch_cycles;
    words[REG_CONTROL[3:2]] = control;
    words[REG_DIGEST_LOW[3:2]] = digest[31:0];
    words[REG_DIGEST_HIGH[3:2]] = digest[63:32];
    words[REG_THRESHOLD[3:2]] = threshold;
  end

  logic [1:0] place;
  logic reading, mapped, from_counters, from_words;
  wire [31:0] rest = place == REG_ID[3:2] ? ID : place == REG_ARCHITECTURE[3:2] ? ARCHITECTURE : status;

  assign s_axi_arready = !reading && !s_axi_rvalid;
  assign s_axi_rresp   = OKAY;

  always_ff @(posedge clk) begin
    reading <= s_axi_arvalid && s_axi_arready;
    place <= read_at[3:2];
    mapped <= read_at[11:6] == '0 && read_at[5:2] <= REG_STATUS[5:2];
    from_counters <= read_at[5:2] inside {[REG_FRAMES[5:2] : REG_BATCH_CYCLES[5:2]]};
    from_words <= read_at[5:2] inside {[REG_CONTROL[5:2] : REG_THRESHOLD[5:2]]};

    if (reading) s_axi_rdata <= !mapped ? '0 : from_counters ? counters[place] : from_words ? words[place] : rest;
    s_axi_rvalid <= reading || (s_axi_rvalid && !s_axi_rready);
    if (rst) {reading, s_axi_rvalid} <= '0;
  end
endmodule

`default_nettype wire
