// Checks both cores against the golden vectors, under random gaps and back-pressure. It ends with the
// line PASS, or with $fatal. Run it in rtl/, where the cores find their memory files.

`default_nettype none

// Offers the beats of FILE in order, with random gaps.
module fpnet_golden_source #(
    parameter FILE = "",
    parameter int BITS = 8,
    parameter int BEATS = 1
) (
    input  wire             clk,
    input  wire             rst,
    output logic [BITS-1:0] data,
    output logic            valid,
    input  wire             ready
);
  logic [BITS-1:0] beats[BEATS];
  int next;
  initial $readmemh(FILE, beats);

  always @(posedge clk) begin
    if (rst) begin
      valid <= 1'b0;
      next  <= 0;
    end else if (!valid || ready) begin
      valid <= 1'b0;
      if (next < BEATS && $urandom_range(3) != 0) begin
        valid <= 1'b1;
        data  <= beats[next];
        next  <= next + 1;
      end
    end
  end
endmodule

// Expects the beats of FILE and no more, with random back-pressure.
module fpnet_golden_sink #(
    parameter FILE = "",
    parameter int BITS = 8,
    parameter int BEATS = 1
) (
    input  wire             clk,
    input  wire             rst,
    input  wire  [BITS-1:0] data,
    input  wire             valid,
    output logic            ready,
    output wire             done
);
  logic [BITS-1:0] beats[BEATS];
  int next;
  initial $readmemh(FILE, beats);
  assign done = next == BEATS;

  always @(posedge clk) begin
    ready <= $urandom_range(3) != 0;
    if (rst) begin
      next <= 0;
    end else if (valid && ready) begin
      if (done) $fatal(1, "FAIL: a beat after the last of %s", FILE);
      if (data !== beats[next]) $fatal(1, "FAIL: line %0d of %s is %h, the core gave %h", next + 1, FILE, beats[next], data);
      next <= next + 1;
    end
  end
endmodule

module fpnet_golden_tb;
  import fpnet_golden_pkg::*;

  logic clk = 1'b0, rst = 1'b1;
  always #1 clk = !clk;

  wire [8*LANES-1:0] s_bfm_tdata, m_bfm_tdata;
  wire [8*CODE_BYTES-1:0] s_code_tdata, m_code_tdata;
  wire [63:0] m_result_tdata;
  wire s_bfm_tvalid, s_bfm_tready, m_code_tvalid, m_code_tready;
  wire s_code_tvalid, s_code_tready, m_bfm_tvalid, m_bfm_tready, m_result_tvalid, m_result_tready;
  wire [2:0] done;

  fpnet_sta sta (.*);
  fpnet_ap ap (.threshold(THRESHOLD), .*);

  fpnet_golden_source #("../golden/bfm_in.hex", 8 * LANES, FRAMES * TONES) bfm_in (
      .clk, .rst, .data(s_bfm_tdata), .valid(s_bfm_tvalid), .ready(s_bfm_tready)
  );
  fpnet_golden_sink #("../golden/code.hex", 8 * CODE_BYTES, FRAMES) code_out (
      .clk, .rst, .data(m_code_tdata), .valid(m_code_tvalid), .ready(m_code_tready), .done(done[0])
  );
  fpnet_golden_source #("../golden/code.hex", 8 * CODE_BYTES, FRAMES) code_in (
      .clk, .rst, .data(s_code_tdata), .valid(s_code_tvalid), .ready(s_code_tready)
  );
  fpnet_golden_sink #("../golden/bfm_out.hex", 8 * LANES, FRAMES * TONES) bfm_out (
      .clk, .rst, .data(m_bfm_tdata), .valid(m_bfm_tvalid), .ready(m_bfm_tready), .done(done[1])
  );
  fpnet_golden_sink #("../golden/result.hex", 64, FRAMES) result (
      .clk, .rst, .data(m_result_tdata), .valid(m_result_tvalid), .ready(m_result_tready), .done(done[2])
  );

  initial begin
    repeat (16) @(negedge clk);
    rst = 1'b0;
    for (int cycle = 0; done !== 3'b111; cycle++) begin
      if (cycle > 1000 + 4 * FRAMES * (CYCLES + TONES)) $fatal(1, "FAIL: still waiting after %0d cycles", cycle);
      @(negedge clk);
    end
    repeat (CYCLES) @(negedge clk);  // time for a surplus beat to show
    $display("PASS");
    $finish;
  end
endmodule

`default_nettype wire
