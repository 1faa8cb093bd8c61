// Carries out requests on the two shells, one at a time, and answers each. docs/selftest.md has the protocol.
//
// Nothing is done before a request's CRC has proved right, and bytes that come during one are dropped.
// Index 0 of each pair of ports is the STA's, and 1 the AP's. The shells' responses are always accepted.
`default_nettype none

module fpnet_selftest_bridge
  import fpnet_selftest_pkg::*;
(
    input  wire                   clk,
    input  wire                   rst,
    input  wire  [           7:0] request_data,
    input  wire                   request_valid,
    output wire  [           7:0] reply_data,
    output wire                   reply_valid,
    input  wire                   reply_ready,
    input  wire                   stalls,
    input  wire  [          31:0] verdict,
    output wire  [          11:0] address,
    output wire  [          31:0] wdata,
    output logic [           1:0] awvalid,
    input  wire  [           1:0] awready,
    output logic [           1:0] wvalid,
    input  wire  [           1:0] wready,
    input  wire  [           1:0] bvalid,
    output logic [           1:0] arvalid,
    input  wire  [           1:0] arready,
    input  wire  [     1:0][31:0] rdata,
    input  wire  [           1:0] rvalid,
    output word_t                 m_data,
    output wire  [WORD_BYTES-1:0] m_keep,
    output wire                   m_last,
    output wire  [           1:0] m_valid,
    input  wire  [           1:0] m_ready,
    input  wire word_t [     1:0] s_data,
    input  wire  [           1:0] s_last,
    input  wire  [           1:0] s_valid,
    output wire  [           1:0] s_ready
);
  typedef enum logic [2:0] {LISTEN, ACCESS, STREAM, ANSWER, REPLY} state_t;

  state_t state;
  header_t header;
  word_t word, fetched;
  count_t words;
  logic [31:0] value;
  logic [7:0] outcome;
  logic [1:0] chosen;  // the shell that the request names, one-hot
  logic listening, begun, word_valid, ended, intact, start, streaming, fault, fetch, replying;

  assign {address, wdata} = {header.address[11:0], header.value};
  wire unused_header = ^{header.core[7:1], header.address[15:12]};

  fpnet_selftest_request request (
      .clk, .rst, .s_data(request_data), .s_valid(request_valid && listening),
      .begun, .header, .word, .word_valid, .ended, .intact
  );
  fpnet_selftest_dma dma (
      .clk, .rst, .chosen, .clear(begun), .store(word_valid), .stored(word),
      .start, .ends_batch(header.command == COMMAND_SEND_LAST), .last_bytes(header.address[7:0]),
      .reply_words(count_t'(header.value)), .stalls, .busy(streaming), .fault, .fetch, .fetched,
      .m_data, .m_keep, .m_last, .m_valid, .m_ready, .s_data, .s_last, .s_valid, .s_ready
  );
  fpnet_selftest_reply reply (
      .clk, .rst, .start(state == ANSWER), .outcome, .value, .words, .word(fetched), .next(fetch), .busy(replying),
      .m_data(reply_data), .m_valid(reply_valid), .m_ready(reply_ready)
  );

  always_ff @(posedge clk) begin
    chosen <= header.core[0] ? 2'b10 : 2'b01;
    listening <= state == LISTEN;
    start <= 1'b0;
    {awvalid, wvalid, arvalid} <= {awvalid & ~awready, wvalid & ~wready, arvalid & ~arready};

    case (state)
      LISTEN: begin
        {outcome, value, words} <= {OUTCOME_DONE, 32'd0, count_t'(0)};
        if (ended) begin
          state <= ANSWER;
          if (!intact) outcome <= OUTCOME_DAMAGED;
          else
            case (header.command)
              COMMAND_IDENTIFY: value <= IDENTITY;
              COMMAND_VERDICT: value <= verdict;
              COMMAND_READ: begin
                arvalid <= chosen;
                state   <= ACCESS;
              end
              COMMAND_WRITE: begin
                {awvalid, wvalid} <= {chosen, chosen};
                state <= ACCESS;
              end
              COMMAND_SEND, COMMAND_SEND_LAST: begin
                start <= 1'b1;
                state <= STREAM;
              end
              default: outcome <= OUTCOME_DAMAGED;
            endcase
        end
      end
      ACCESS: begin
        if (|rvalid) value <= rdata[chosen[1]];
        if (|rvalid || |bvalid) state <= ANSWER;
      end
      STREAM: begin
        {outcome, words} <= fault ? {OUTCOME_STALLED, count_t'(0)} : {OUTCOME_DONE, count_t'(header.value)};
        if (!streaming) state <= ANSWER;
      end
      ANSWER: state <= REPLY;
      default: if (!replying) state <= LISTEN;
    endcase

    if (rst) begin
      state <= LISTEN;
      {start, awvalid, wvalid, arvalid} <= '0;
    end
  end
endmodule

`default_nettype wire
