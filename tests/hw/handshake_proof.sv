// `bad` rises if a handshake block loses, repeats or reorders a beat, or withdraws one that it has offered.
//
// Every input is free, so the sender and the receivers stall in every way. The blocks never look at data, so
// it is enough that the beats are numbered. Their order is kept modulo 16, which is more than a block holds.
module handshake_proof #(
    parameter     BLOCK   = "fifo",
    parameter int DEPTH   = 2,
    parameter bit THROUGH = 0
) (
    input  wire       clk,
    input  wire       reset,
    input  wire [1:0] offer,
    input  wire [1:0] m_ready,
    input  wire       arrive,
    output wire       bad
);
  localparam int BEATS = 2, INPUTS = BLOCK == "merge" ? 2 : 1, OUTPUTS = BLOCK == "fork" || BLOCK == "demux" ? 2 : 1;
  localparam logic [31:0] DEPTHS = {16'(DEPTH), 16'd1};

  logic started = 1'b0;
  wire rst = reset || !started;
  always_ff @(posedge clk) started <= 1'b1;

  logic [1:0][3:0] s_data, m_data;
  logic [1:0] s_valid, s_ready, m_valid, failed;

  // Where two streams take turns, each has two numbers of every four.
  function automatic logic [3:0] number(logic [3:0] count, bit in_turns, bit which);
    return in_turns ? {count[2:1], which, count[0]} : count;
  endfunction

  logic [1:0][3:0] sent, received;
  for (genvar i = 0; i < 2; i++) begin : g_sender
    logic held;
    assign s_valid[i] = i < INPUTS && (offer[i] || held);
    assign s_data[i]  = number(sent[i], BLOCK == "merge", i);
    always_ff @(posedge clk) begin
      held    <= !rst && s_valid[i] && !s_ready[i];
      sent[i] <= rst ? '0 : sent[i] + 4'(s_valid[i] && s_ready[i]);
    end
  end

  // Beats that the block has and must offer to some output, and to each output of a fork.
  wire [3:0] all_received = received[0] + (BLOCK == "demux" ? received[1] : '0);
  logic [3:0] pushed;

  for (genvar o = 0; o < 2; o++) begin : g_receiver
    logic waiting;
    wire [3:0] owed = pushed - (BLOCK == "fork" ? received[o] : all_received);
    wire offering = BLOCK == "demux" ? |m_valid : m_valid[o];
    wire wrong = m_valid[o] && m_data[o] != number(received[o], BLOCK == "demux", o);
    wire invented = m_valid[o] && owed == 0 && !(THROUGH && s_valid[0] && s_ready[0]);
    assign failed[o] = o < OUTPUTS && (wrong || invented || waiting && !m_valid[o] || owed != 0 && !offering);
    always_ff @(posedge clk) begin
      waiting     <= !rst && m_valid[o] && !m_ready[o];
      received[o] <= rst ? '0 : received[o] + 4'(o < OUTPUTS && m_valid[o] && m_ready[o]);
    end
  end

  // An empty block must be ready for one of its inputs.
  wire stuck = sent[0] + sent[1] == all_received && (BLOCK != "fork" || sent[0] == received[1]) && !(|s_ready);
  assign bad = !rst && (|failed || stuck);

  if (BLOCK == "fifo") begin : g_fifo
    // A push follows its claim after any delay.
    wire claim = s_valid[0] && s_ready[0];
    wire push = arrive && (claim || pushed != sent[0]);
    always_ff @(posedge clk) pushed <= rst ? '0 : pushed + 4'(push);
    fpnet_fifo #(4, DEPTH) block (
        .clk, .rst, .room(s_ready[0]), .claim, .push, .data(pushed),
        .m_data(m_data[0]), .m_valid(m_valid[0]), .m_ready(m_ready[0])
    );
  end else begin : g_direct
    assign pushed = sent[0] + sent[1];
  end
  if (BLOCK == "fork") begin : g_fork
    fpnet_fork #(4, 8, 2, THROUGH, '0, {2{16'd4}}, DEPTHS) block (
        .*, .s_data(s_data[0]), .s_valid(s_valid[0]), .s_ready(s_ready[0])
    );
  end
  if (BLOCK == "demux") begin : g_demux
    fpnet_demux #(4, BEATS, 2, DEPTHS) block (.*, .s_data(s_data[0]), .s_valid(s_valid[0]), .s_ready(s_ready[0]));
  end
  if (BLOCK == "merge") begin : g_merge
    fpnet_merge #(4, BEATS, 2, DEPTH) block (.*, .m_data(m_data[0]), .m_valid(m_valid[0]), .m_ready(m_ready[0]));
  end
  if (INPUTS == 1) assign s_ready[1] = 1'b0;
  if (OUTPUTS == 1) assign {m_valid[1], m_data[1]} = '0;
endmodule
