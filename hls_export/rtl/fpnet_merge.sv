// The way into a shared block: takes a frame of BEATS from each input in turn.
`default_nettype none

module fpnet_merge #(
    parameter int WIDTH  = 8,
    parameter int BEATS  = 4,
    parameter int INPUTS = 2,
    parameter int DEPTH  = 2
) (
    input  wire                          clk,
    input  wire                          rst,
    input  wire  [INPUTS-1:0][WIDTH-1:0] s_data,
    input  wire  [INPUTS-1:0]            s_valid,
    output logic [INPUTS-1:0]            s_ready,
    output logic [ WIDTH-1:0]            m_data,
    output logic                         m_valid,
    input  wire                          m_ready
);
  logic [fpnet_pkg::index_bits(INPUTS)-1:0] current;
  logic room, last;
  wire take = s_valid[current] && room;
  assign s_ready = INPUTS'(room) << current;

  fpnet_divider #(BEATS) beats (.clk, .rst, .step(take), .last);
  fpnet_pointer #(INPUTS) uses (.clk, .rst, .step(take && last), .index(current));
  fpnet_fifo #(WIDTH, DEPTH) fifo (.*, .claim(take), .push(take), .data(s_data[current]));
endmodule

`default_nettype wire
