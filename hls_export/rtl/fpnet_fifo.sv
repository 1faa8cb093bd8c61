// A FIFO whose slots are claimed ahead of the data, so that the pipeline before it never has to stall.
//
// Raise `claim` only while `room` is high, and `push` once for each claim, in that cycle or a later one.
// Data pushed in one cycle is on `m_data` in the next. A slot is free again the cycle after its beat is taken.
// With THROUGH, data pushed into an empty FIFO is on `m_data` at once.
`default_nettype none

module fpnet_fifo #(
    parameter int WIDTH   = 8,
    parameter int DEPTH   = 2,
    parameter bit THROUGH = 0
) (
    input  wire              clk,
    input  wire              rst,
    output logic             room,
    input  wire              claim,
    input  wire              push,
    input  wire  [WIDTH-1:0] data,
    output logic [WIDTH-1:0] m_data,
    output logic             m_valid,
    input  wire              m_ready
);
  if (DEPTH < 1) begin : g_check
    $error("fpnet_fifo: DEPTH is %0d, but must be 1 or more", DEPTH);
  end

  logic holding;
  logic [WIDTH-1:0] oldest;
  wire pop = m_valid && m_ready;
  assign m_valid = holding || THROUGH && push;
  assign m_data  = holding || !THROUGH ? oldest : data;

  if (DEPTH == 1) begin : g_register
    always_ff @(posedge clk) begin
      if (!holding) oldest <= data;  // not on `push`, which would put a handshake before a wide enable
      room    <= rst || pop || room && !claim;
      holding <= !rst && !pop && (holding || push);
    end
  end else begin : g_memory
    typedef logic [$clog2(DEPTH+1)-1:0] count_t;

    (* ram_style = "distributed" *) logic [WIDTH-1:0] slots[DEPTH];
    logic [$clog2(DEPTH)-1:0] head, tail;
    count_t free, filled;

    fpnet_pointer #(DEPTH) head_pointer (.clk, .rst, .step(pop), .index(head));
    fpnet_pointer #(DEPTH) tail_pointer (.clk, .rst, .step(push), .index(tail));
    always_ff @(posedge clk) if (push) slots[tail] <= data;
    assign oldest = slots[head];

    always_ff @(posedge clk) begin
      if (claim != pop) begin
        free <= pop ? free + 1'b1 : free - 1'b1;
        room <= pop || free != 1;
      end
      if (push != pop) begin
        filled  <= push ? filled + 1'b1 : filled - 1'b1;
        holding <= push || filled != 1;
      end
      if (rst) begin
        free    <= count_t'(DEPTH);
        room    <= 1'b1;
        filled  <= '0;
        holding <= 1'b0;
      end
    end
  end
endmodule

`default_nettype wire
