// The way out of a shared block: gives a frame of BEATS to each output in turn.
`default_nettype none

module fpnet_demux #(
    parameter int                     WIDTH   = 8,
    parameter int                     BEATS   = 4,
    parameter int                     OUTPUTS = 2,
    parameter bit [OUTPUTS-1:0][15:0] DEPTH   = {OUTPUTS{16'd2}}
) (
    input  wire                           clk,
    input  wire                           rst,
    input  wire  [  WIDTH-1:0]            s_data,
    input  wire                           s_valid,
    output logic                          s_ready,
    output logic [OUTPUTS-1:0][WIDTH-1:0] m_data,
    output logic [OUTPUTS-1:0]            m_valid,
    input  wire  [OUTPUTS-1:0]            m_ready
);
  logic [fpnet_pkg::index_bits(OUTPUTS)-1:0] current;
  logic [OUTPUTS-1:0] room;
  logic last;
  wire take = s_valid && s_ready;
  assign s_ready = room[current];

  fpnet_divider #(BEATS) beats (.clk, .rst, .step(take), .last);
  fpnet_pointer #(OUTPUTS) uses (.clk, .rst, .step(take && last), .index(current));

  for (genvar o = 0; o < OUTPUTS; o++) begin : g_output
    wire push = s_valid && room[o] && int'(current) == o;
    fpnet_fifo #(WIDTH, int'(DEPTH[o])) fifo (
        .clk, .rst, .room(room[o]), .claim(push), .push, .data(s_data),
        .m_data(m_data[o]), .m_valid(m_valid[o]), .m_ready(m_ready[o])
    );
  end
endmodule

`default_nettype wire
