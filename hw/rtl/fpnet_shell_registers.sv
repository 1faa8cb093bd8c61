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

  // ---- Reads. The address is decoded a cycle ahead, into few enough selects to make each bit two LUTs.

  typedef enum logic [2:0] {
    FROM_COUNTERS, FROM_THRESHOLD, FROM_DIGEST_LOW, FROM_DIGEST_HIGH,
    FROM_ID, FROM_ARCHITECTURE, FROM_CONTROL, FROM_STATUS
  } source_t;

  wire [11:0] read_at = s_axi_araddr & ~12'd3;
  (* fsm_encoding = "none" *) source_t source;
  logic [1:0] counter;
  logic reading, mapped;

  logic [3:0][31:0] counters;  // by bits 3:2 of their offsets
  assign counters[REG_FRAMES[3:2]] = frames;
  assign counters[REG_ERRORS[3:2]] = errors;
  assign counters[REG_LATENCY[3:2]] = latency;
  assign counters[REG_BATCH_CYCLES[3:2]] = batch_cycles;

  logic [7:0][31:0] words;
  assign words[FROM_COUNTERS] = counters[counter];
  assign words[FROM_THRESHOLD] = threshold;
  assign words[FROM_DIGEST_LOW] = digest[31:0];
  assign words[FROM_DIGEST_HIGH] = digest[63:32];
  assign words[FROM_ID] = ID;
  assign words[FROM_ARCHITECTURE] = ARCHITECTURE;
  assign words[FROM_CONTROL] = 32'(held_in_reset) << CONTROL_RESET | 32'(load_awaited) << CONTROL_LOAD;
  assign words[FROM_STATUS] =
      32'(!weights_ok) << STATUS_NO_WEIGHTS | 32'(load_awaited || weights_busy) << STATUS_LOADING;

  assign s_axi_arready = !reading && !s_axi_rvalid;
  assign s_axi_rresp   = OKAY;

  always_ff @(posedge clk) begin
    reading <= s_axi_arvalid && s_axi_arready;
    mapped  <= read_at[11:6] == '0 && read_at[5:0] <= REG_STATUS[5:0];
    counter <= read_at[3:2];
    case (12'(read_at[5:0]))
      REG_ID:           source <= FROM_ID;
      REG_CONTROL:      source <= FROM_CONTROL;
      REG_DIGEST_LOW:   source <= FROM_DIGEST_LOW;
      REG_DIGEST_HIGH:  source <= FROM_DIGEST_HIGH;
      REG_THRESHOLD:    source <= FROM_THRESHOLD;
      REG_ARCHITECTURE: source <= FROM_ARCHITECTURE;
      REG_STATUS:       source <= FROM_STATUS;
      default:          source <= FROM_COUNTERS;
    endcase

    if (reading) s_axi_rdata <= mapped ? words[source] : '0;
    s_axi_rvalid <= reading || (s_axi_rvalid && !s_axi_rready);
    if (rst) {reading, s_axi_rvalid} <= '0;
  end
endmodule

`default_nettype wire
