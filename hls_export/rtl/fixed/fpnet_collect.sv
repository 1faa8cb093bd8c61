// Gathers results that come one by one: `words` is `word`, above the WORDS - 1 pushed before it.
`default_nettype none

module fpnet_collect #(
    parameter int WIDTH = 8,
    parameter int WORDS = 2
) (
    input  wire                    clk,
    input  wire                    push,
    input  wire  [      WIDTH-1:0] word,
    output logic [WORDS*WIDTH-1:0] words
);
  if (WORDS == 1) begin : g_one
    wire unused = &{clk, push};
    assign words = word;
  end else begin : g_several
    logic [(WORDS-1)*WIDTH-1:0] earlier;
    always_ff @(posedge clk) if (push) earlier <= words[WORDS*WIDTH-1:WIDTH];
    assign words = {word, earlier};
  end
endmodule

`default_nettype wire
