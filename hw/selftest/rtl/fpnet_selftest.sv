// Both cores in their shells, behind a bridge that needs no processor and no memory outside the FPGA.
//
// After a reset, the player checks every bit of the golden vectors through the bridge, and raises `passed`
// or `failed`. From then on the UART has the bridge.
`default_nettype none

module fpnet_selftest
  import fpnet_selftest_pkg::*;
(
    input  wire clk,
    input  wire rst,
    input  wire uart_rx,
    output wire uart_tx,
    output wire passed,
    output wire failed
);
  wire [7:0] played_data, heard_data, reply_data;
  wire played_valid, heard_valid, reply_valid, player_ready, uart_ready, stalls;
  wire [23:0] position;
  logic [7:0] request_data;
  logic request_valid;
  wire tested = passed || failed;

  always_ff @(posedge clk) begin
    {request_data, request_valid} <= tested ? {heard_data, heard_valid} : {played_data, played_valid};
  end

  fpnet_selftest_player player (
      .clk, .rst, .request_data(played_data), .request_valid(played_valid),
      .reply_data, .reply_valid, .reply_ready(player_ready), .stalls, .passed, .failed, .position
  );
  fpnet_selftest_receiver #(UART_DIVIDER) receiver (
      .clk, .rst, .line(uart_rx), .data(heard_data), .valid(heard_valid)
  );
  fpnet_selftest_transmitter #(UART_DIVIDER) transmitter (
      .clk, .rst, .data(reply_data), .valid(reply_valid && tested), .ready(uart_ready), .line(uart_tx)
  );

  wire [11:0] address;
  wire [31:0] wdata;
  wire [1:0] awvalid, awready, wvalid, wready, bvalid, arvalid, arready, rvalid;
  wire [1:0][31:0] rdata;
  wire word_t m_data;
  wire word_t [1:0] s_data;
  wire [WORD_BYTES-1:0] m_keep;
  wire m_last;
  wire [1:0] m_valid, m_ready, s_last, s_valid, s_ready;
  wire [1:0][1:0] unused_bresp, unused_rresp;
  wire [1:0][WORD_BYTES-1:0] unused_keep;

  fpnet_selftest_bridge bridge (
      .reply_ready(tested ? uart_ready : player_ready), .verdict({position, 6'd0, failed, passed}), .*
  );

  fpnet_shell_sta sta (
      .aclk(clk), .aresetn(!rst),
      .s_axi_awaddr(address), .s_axi_awvalid(awvalid[0]), .s_axi_awready(awready[0]),
      .s_axi_wdata(wdata), .s_axi_wstrb(4'hF), .s_axi_wvalid(wvalid[0]), .s_axi_wready(wready[0]),
      .s_axi_bresp(unused_bresp[0]), .s_axi_bvalid(bvalid[0]), .s_axi_bready(1'b1),
      .s_axi_araddr(address), .s_axi_arvalid(arvalid[0]), .s_axi_arready(arready[0]),
      .s_axi_rdata(rdata[0]), .s_axi_rresp(unused_rresp[0]), .s_axi_rvalid(rvalid[0]), .s_axi_rready(1'b1),
      .s_axis_tdata(m_data), .s_axis_tkeep(m_keep), .s_axis_tlast(m_last),
      .s_axis_tvalid(m_valid[0]), .s_axis_tready(m_ready[0]),
      .m_axis_tdata(s_data[0]), .m_axis_tkeep(unused_keep[0]), .m_axis_tlast(s_last[0]),
      .m_axis_tvalid(s_valid[0]), .m_axis_tready(s_ready[0])
  );
  fpnet_shell_ap ap (
      .aclk(clk), .aresetn(!rst),
      .s_axi_awaddr(address), .s_axi_awvalid(awvalid[1]), .s_axi_awready(awready[1]),
      .s_axi_wdata(wdata), .s_axi_wstrb(4'hF), .s_axi_wvalid(wvalid[1]), .s_axi_wready(wready[1]),
      .s_axi_bresp(unused_bresp[1]), .s_axi_bvalid(bvalid[1]), .s_axi_bready(1'b1),
      .s_axi_araddr(address), .s_axi_arvalid(arvalid[1]), .s_axi_arready(arready[1]),
      .s_axi_rdata(rdata[1]), .s_axi_rresp(unused_rresp[1]), .s_axi_rvalid(rvalid[1]), .s_axi_rready(1'b1),
      .s_axis_tdata(m_data), .s_axis_tkeep(m_keep), .s_axis_tlast(m_last),
      .s_axis_tvalid(m_valid[1]), .s_axis_tready(m_ready[1]),
      .m_axis_tdata(s_data[1]), .m_axis_tkeep(unused_keep[1]), .m_axis_tlast(s_last[1]),
      .m_axis_tvalid(s_valid[1]), .m_axis_tready(s_ready[1])
  );
endmodule

`default_nettype wire
