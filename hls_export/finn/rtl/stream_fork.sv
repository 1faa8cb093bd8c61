// Stands in for FINN's DuplicateStreams, which exists only in HLS. It takes no cycle.
// Both readers must be ready regardless of valid, as FINN's FIFOs are.
`default_nettype none

module stream_fork #(
    parameter int WIDTH = 8
) (
    input  wire  [WIDTH-1:0] s_tdata,
    input  wire              s_tvalid,
    output logic             s_tready,
    output logic [WIDTH-1:0] a_tdata,
    output logic             a_tvalid,
    input  wire              a_tready,
    output logic [WIDTH-1:0] b_tdata,
    output logic             b_tvalid,
    input  wire              b_tready
);
  assign s_tready = a_tready && b_tready;
  assign a_tdata  = s_tdata;
  assign a_tvalid = s_tvalid && b_tready;
  assign b_tdata  = s_tdata;
  assign b_tvalid = s_tvalid && a_tready;
endmodule

`default_nettype wire
