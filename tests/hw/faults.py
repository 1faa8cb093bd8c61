"""Faults for the RTL. Each has a subject of test_regress.py, a core, a module, and old and new text."""

OPERATOR_FAULTS = {
    "rounds half up": ("small", "ap", "requant", "(whole[0] || |fixed[POINT-2:0])", "1'b1"),
    "rounds half down": ("fast", "sta", "requant", "whole[0] || ", ""),
    "truncates": ("shared", "sta", "requant", "carry = up", "carry = 1'b0"),
    "wraps above": ("shared", "ap", "requant", "y = OUT_BITS'(HIGH)", "y = y"),
    "clips one too early": ("shared", "ap", "requant", "y = OUT_BITS'(LOW)", "y = OUT_BITS'(LOW + 1)"),
    "input loses its sign": ("shared", "sta", "chain", "operand * x[j]", "operand * $unsigned(x[j])"),
    "weight loses its sign": ("fast", "ap", "chain", "$signed(digits[j][k])", "digits[j][k]"),
    "accumulator never restarts": ("fast", "sta", "sum", "starting || !ACCUMULATES", "!ACCUMULATES"),
    "accumulator ignores stalls": ("fast", "sta", "sum", "enabled || !ACCUMULATES", "1'b1"),
    "matrix drops its ready": ("fast", "ap", "matrix", "room || !ends_beat", "1'b1"),
    "matrix misses a reset": ("fast", "sta", "matrix", ".rst, .d(claim)", ".rst(0), .d(claim)"),
    "a pass is gathered twice": ("small", "sta", "matrix", "if (pass_done) earlier", "earlier"),
    "replay reads ahead": ("small", "sta", "replay", "(!s_ready || head != tail)", "1'b1"),
    "wrong slice": ("small", "sta", "select", "y = x[index]", "y = x[0]"),
    "FIFO overflows": ("shared", "ap", "fifo", "count_t'(DEPTH)", "count_t'(DEPTH + 1)"),
    "FIFO ignores ready": ("fast", "ap", "fifo", "pop = m_valid && m_ready", "pop = m_valid"),
    "FIFO misses a reset": ("small", "ap", "fifo", "holding <= !rst && ", "holding <= "),
    "fork drops a ready": ("fast", "ap", "fork", "&room", "room[0]"),
    "shallow skip FIFO": ("shared", "ap", "fork", "int'(DEPTH[o])", "1"),
    "concat does not wait": ("small", "sta", "concat", "m_valid = &s_valid", "m_valid = |s_valid"),
    "merge drops its ready": ("shared", "ap", "merge", "s_valid[current] && room", "s_valid[current]"),
    "demux moves on early": ("shared", "ap", "demux", "step(take && last)", "step(take)"),
    "residual sum wraps": ("shared", "ap", "residual_add", "sum[BITS] == sum[BITS-1]", "1'b1"),
    "window pads with data": ("shared", "ap", "window", "padding ? '0 : s_data", "s_data"),
    "error adds": ("shared", "ap", "squared_error", "(a) - (BITS", "(a) + (BITS"),
    "argmax tie goes to the last": ("fast", "ap", "argmax", ".value > ", ".value >= "),
    "logits lose their sign": ("fast", "ap", "argmax", "logic signed [BITS", "logic [BITS"),
    "flag at the threshold": ("fast", "ap", "result", "{score > threshold", "{score >= threshold"),
    "threshold is signed": ("small", "ap", "result", "{score > threshold", "{int'(score) > int'(threshold)"),
    "reserved bit set": ("small", "ap", "result", "m_data[63:49] = '0", "m_data[63:49] = 15'h4000"),
    "quadrant tie": ("small", "sta", "quadrants", "plus_sum == 0 || ", ""),
    "negation is one short": ("fast", "sta", "derotate", ".start(late_negated)", ".start('0)"),
    "rotates the wrong way": ("small", "ap", "rotate", "== int'(INVERSE)", "!= int'(INVERSE)"),
}

STEP_FAULTS = {
    "alignment truncates": ("precoder", "sta", "align", ".OFFSET(64)", ".OFFSET(0)"),
    "phase runs on between frames": ("precoder", "sta", "phase", "start && first", "1'b0"),
    "a field wraps": ("precoder", "sta", "saturate", "fits ? s_data[f] : ~signs", "s_data[f]"),
    "a zero column stays zero": ("precoder", "ap", "orthonormalise", "a == s}", "1'b0}"),
    "normalisation truncates": ("precoder", "ap", "normalise", "1 << POINT - 1", "0"),
    "intake takes tones too fast": ("precoder", "ap", "intake", "room && !busy", "room"),
    "a negative value is not mirrored": ("csi", "sta", "compand", "x[6:0] ^ {7{x[7]}}", "x[6:0]"),
    "no conjugate": ("csi", "sta", "inner", "{TERMS{2'b10}}", "{TERMS{2'b00}}"),
    "products never subtract": ("csi", "sta", "dots", "{MINUS[O][T%TERMS], ", "{1'b0, "),
    "rescaling misses a sign": ("csi", "sta", "rescale", "x[l] ^ {IN_BITS{x[l][IN_BITS-1]}}", "x[l]"),
    "the weaker eigenvector": ("csi", "sta", "eigenvectors", "both = d[11]", "both = !d[11]"),
    "a zero channel has no phase": (
        "csi",
        "sta",
        "svd",
        "narrow | (LANES * 10)'(1)",
        "narrow | (LANES * 10)'(0)",
    ),
    "level of a dead antenna": ("csi", "sta", "levels", "picked[i] | 32'b1", "picked[i]"),
}

SHELL_FAULTS = {
    "a cut frame is not reported": ("small", "sta", "shell_ingress", "last_record && cut_short", "1'b0"),
    "ingress overwrites a beat": ("small", "sta", "shell_ingress", "BEAT_WORDS == 1 && m_ready", "1'b1"),
    "egress ignores ready": ("precoder", "ap", "shell_egress", "!m_valid || m_ready", "1'b1"),
}

FAULTS = OPERATOR_FAULTS | STEP_FAULTS | SHELL_FAULTS
