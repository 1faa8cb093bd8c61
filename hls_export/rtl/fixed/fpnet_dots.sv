// Dot products of signed numbers:  sums[o] = OFFSET + the sum over t of +-a[o][t] * b[o][t], modulo 2^BITS.
// A product is subtracted where MINUS[o][t] is set.
//
// It uses as few multipliers as GAP cycles allow, sharing them between terms first and then between outputs.
// `done` follows `start` by dots_cycles(OUTPUTS, TERMS, GAP, BITS). Without REGISTERED it comes one cycle sooner,
// and the sums are valid in that cycle only.
`default_nettype none

module fpnet_dots
  import fpnet_pkg::*;
  import fpnet_fixed_pkg::*;
#(
    parameter int                          OUTPUTS    = 2,
    parameter int                          TERMS      = 2,
    parameter int                          A_BITS     = 8,
    parameter int                          B_BITS     = 8,
    parameter int                          BITS       = 17,
    parameter int                          GAP        = 2,
    parameter bit [OUTPUTS-1:0][TERMS-1:0] MINUS      = '0,
    parameter int                          OFFSET     = 0,
    parameter bit                          REGISTERED = 1
) (
    input  wire                                       clk,
    input  wire                                       rst,
    input  wire                                       start,
    input  wire  [OUTPUTS-1:0][TERMS-1:0][A_BITS-1:0] a,
    input  wire  [OUTPUTS-1:0][TERMS-1:0][B_BITS-1:0] b,
    output logic [OUTPUTS-1:0][BITS-1:0]              sums,
    output logic                                      done
);
  localparam int PRODUCT_BITS = A_BITS + B_BITS < BITS ? A_BITS + B_BITS : BITS;
  typedef logic signed [PRODUCT_BITS-1:0] product_t;

  logic [OUTPUTS-1:0][BITS-1:0] totals;
  logic complete;

  if (dots_are_direct(TERMS, GAP)) begin : g_direct
    localparam int SPLIT = int'(adder_is_split(TERMS, BITS));

    for (genvar o = 0; o < OUTPUTS; o++) begin : g_output
      (* use_dsp = "yes" *) product_t [TERMS-1:0] products;
      logic [1:0][BITS-1:0] halves, late_halves;

      always_ff @(posedge clk) begin
        for (int t = 0; t < TERMS; t++) products[t] <= $signed(a[o][t]) * $signed(b[o][t]);
      end
      always_comb begin
        halves = {BITS'(0), BITS'(OFFSET)};
        for (int t = 0; t < TERMS; t++) begin
          if (MINUS[o][t]) halves[t&SPLIT] -= BITS'(products[t]);
          else halves[t&SPLIT] += BITS'(products[t]);
        end
      end
      fpnet_delay #(2 * BITS, SPLIT) stage (.clk, .rst(1'b0), .d(halves), .q(late_halves));
      assign totals[o] = late_halves[0] + late_halves[1];
    end
    fpnet_delay #(1, 1 + SPLIT) timer (.clk, .rst, .d(start), .q(complete));
  end else begin : g_shared
    localparam int TERM_STEPS = steps_for(TERMS, GAP), OUT_STEPS = steps_for(OUTPUTS, GAP / TERM_STEPS);
    localparam int MULTIPLIERS = ceil_div(TERMS, TERM_STEPS), ADDERS = ceil_div(OUTPUTS, OUT_STEPS);
    localparam int STAGES = sum_stages(MULTIPLIERS);
    localparam int SIGNED_BITS = B_BITS + int'(MINUS != '0);  // of b, or of -b

    logic [index_bits(TERM_STEPS)-1:0] term_step;
    logic [index_bits(OUT_STEPS)-1:0] out_step;
    logic busy, last_term, last_out, first, summed;
    logic [ADDERS-1:0][BITS-1:0] accumulators;
    logic [OUT_STEPS*ADDERS-1:0][BITS-1:0] collected;
    wire step = start || busy;

    fpnet_counter #(TERM_STEPS) term_steps (.clk, .rst, .step, .index(term_step), .last(last_term));
    fpnet_counter #(OUT_STEPS) out_steps (.clk, .rst, .step(step && last_term), .index(out_step), .last(last_out));
    always_ff @(posedge clk) busy <= !rst && step && !(last_term && last_out);

    // A step's operands are picked, given their sign and multiplied, in a cycle each.
    fpnet_delay #(1, 2 + STAGES) first_delay (.clk, .rst(1'b0), .d(term_step == '0), .q(first));
    fpnet_delay #(1, 4 + STAGES) summed_delay (.clk, .rst, .d(last_term), .q(summed));
    fpnet_delay #(1, 4 + STAGES) timer (.clk, .rst, .d(step && last_term && last_out), .q(complete));

    for (genvar i = 0; i < ADDERS; i++) begin : g_adder
      logic [BITS-1:0] terms[MULTIPLIERS];

      for (genvar j = 0; j < MULTIPLIERS; j++) begin : g_multiplier
        typedef struct packed {
          logic                     minus;
          logic signed [A_BITS-1:0] a;
          logic signed [B_BITS-1:0] b;
        } job_t;

        job_t [OUT_STEPS-1:0] candidates;
        job_t job;
        logic signed [A_BITS-1:0] left;
        logic signed [SIGNED_BITS-1:0] right;
        (* use_dsp = "yes" *) product_t product;

        for (genvar s = 0; s < OUT_STEPS; s++) begin : g_out_step
          localparam int O = (s * ADDERS + i) % OUTPUTS;  // a spare turn repeats an output
          job_t [TERM_STEPS-1:0] jobs;

          for (genvar u = 0; u < TERM_STEPS; u++) begin : g_term_step
            localparam int T = u * MULTIPLIERS + j;
            assign jobs[u] = T < TERMS ? {MINUS[O][T%TERMS], a[O][T%TERMS], b[O][T%TERMS]} : '0;
          end
          assign candidates[s] = jobs[term_step];
        end

        always_ff @(posedge clk) begin
          job     <= candidates[out_step];
          left    <= job.a;
          right   <= (SIGNED_BITS'(job.b) ^ {SIGNED_BITS{job.minus}}) + SIGNED_BITS'(job.minus);
          product <= PRODUCT_BITS'(left) * PRODUCT_BITS'(right);
        end
        assign terms[j] = BITS'(product);
      end

      fpnet_sum #(MULTIPLIERS, BITS, BITS) sum (
          .clk, .terms, .enable(1'b1), .first, .start(BITS'(OFFSET)), .total(accumulators[i])
      );
    end

    fpnet_collect #(ADDERS * BITS, OUT_STEPS) results (
        .clk, .push(summed), .word(accumulators), .words(collected)
    );
    assign totals = collected[OUTPUTS-1:0];
    wire unused = &collected;
  end

  if (REGISTERED) begin : g_registered
    always_ff @(posedge clk) if (GAP == 1 || complete) sums <= totals;
    fpnet_delay #(1, 1) timer (.clk, .rst, .d(complete), .q(done));
  end else begin : g_unregistered
    assign {sums, done} = {totals, complete};
  end
endmodule

`default_nettype wire
