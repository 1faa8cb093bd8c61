"""The regression passes on good RTL, and catches each of many faults put into it."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from fpnet.hw.regress.cases import CASES, Case, Subject, applies, golden_frames
from tests.hls_export import networks
from tests.hw.long import quick_first

# A small drawn network each: one with the quadrant step, and one with a shared block and a squared error.
SEEDS = {"turned": 6, "shared": 21}

# Subject, core, module, old text and new.
FAULTS = {
    "rounds half up": ("turned", "ap", "requant", "(whole[0] || |fixed[POINT-2:0])", "1'b1"),
    "rounds half down": ("turned", "sta", "requant", "whole[0] || ", ""),
    "truncates": ("shared", "sta", "requant", "carry = up", "carry = 1'b0"),
    "wraps above": ("shared", "ap", "requant", "y = OUT_BITS'(HIGH)", "y = y"),
    "clips one too early": ("shared", "ap", "requant", "y = OUT_BITS'(LOW)", "y = OUT_BITS'(LOW + 1)"),
    "input loses its sign": ("shared", "sta", "chain", "operand * x[j]", "operand * $unsigned(x[j])"),
    "weight loses its sign": ("turned", "ap", "chain", "$signed(digits[j][k])", "digits[j][k]"),
    "accumulator never restarts": ("turned", "sta", "sum", "first ? start : total", "total"),
    "accumulator ignores stalls": ("turned", "sta", "sum", "if (enable) total", "total"),
    "matrix drops its ready": ("turned", "ap", "matrix", "(room || !last)", "1'b1"),
    "matrix misses a reset": (
        "turned",
        "sta",
        "matrix",
        ".rst, .d(step && last)",
        ".rst(0), .d(step && last)",
    ),
    "FIFO overflows": ("turned", "sta", "fifo", "count_t'(DEPTH)", "count_t'(DEPTH + 1)"),
    "FIFO ignores ready": ("turned", "ap", "fifo", "pop = m_valid && m_ready", "pop = m_valid"),
    "FIFO misses a reset": ("turned", "ap", "fifo", "holding <= 1'b0;", ""),
    "fork drops a ready": ("turned", "ap", "fork", "&room", "room[0]"),
    "shallow skip FIFO": ("shared", "ap", "fork", "int'(DEPTH[o])", "1"),
    "merge drops its ready": ("shared", "ap", "merge", "s_valid[turn] && room", "s_valid[turn]"),
    "residual sum wraps": ("shared", "ap", "add", "sum[BITS] == sum[BITS-1]", "1'b1"),
    "window pads with data": ("shared", "ap", "window", "padding ? '0 : s_data", "s_data"),
    "error adds": ("shared", "ap", "squared_error", "(a) - (BITS", "(a) + (BITS"),
    "argmax tie goes to the last": ("turned", "ap", "largest", ".value > ", ".value >= "),
    "logits lose their sign": ("turned", "ap", "largest", "logic signed [BITS", "logic [BITS"),
    "flag at the threshold": ("turned", "ap", "result", "{score > threshold", "{score >= threshold"),
    "threshold is signed": ("shared", "ap", "result", "{score > threshold", "{int'(score) > int'(threshold)"),
    "reserved bit set": ("turned", "ap", "result", "m_data[63:49] = '0", "m_data[63:49] = 15'h4000"),
    "quadrant tie": ("turned", "sta", "upright", "tie || plus_negative", "plus_negative"),
    "negation is one short": ("turned", "sta", "upright", ".start(late_negated)", ".start('0)"),
    "turns the wrong way": ("turned", "ap", "turn", "q[e][1] != q[e][0]", "q[e][1]"),
    "shell loses a beat": ("turned", "sta", "shell_slice", "s_ready ? s_data : spare", "s_data"),
}


@pytest.fixture(scope="module")
def subjects(tmp_path_factory, simulators):
    made = {}
    for name, seed in SEEDS.items():
        folder, spec = tmp_path_factory.mktemp(name), networks.drawn_spec(seed)
        design = networks.compile_to_rtl(networks.export(spec, folder), folder)
        made[name] = Subject(design, folder, networks.random_bfms(spec, 64) // 2, 1000, simulators, folder)
    return made


def copy_of(subject, folder):
    shutil.copytree(subject.design.folder, folder / "rtl")
    return replace(subject, design=replace(subject.design, folder=folder / "rtl"), waveforms=folder)


def first_failure(subject, core):
    cases = (Case(name, core, subject, seed=1).run() for name in CASES if applies(name, core, subject))
    failure = next((case.failure for case in cases if case.failure), None)
    assert "could not build" not in (failure or "")
    return failure


@pytest.mark.parametrize("name", quick_first(SEEDS))
@pytest.mark.parametrize("core", quick_first(["ap", "sta"]))
def test_good_rtl_passes(subjects, name, core):
    subject = subjects[name]
    assert (
        first_failure(replace(subject, golden=(golden_frames(subject, 1), subject.design.threshold)), core)
        is None
    )


def test_the_corners_are_reached(subjects):
    reached = Case("corners", "ap", subjects["turned"], seed=1).run().reached
    assert reached.pop("argmax tie") == "yes"
    assert not any(text.startswith("0 ") for text in reached.values())


@pytest.mark.parametrize("fault", quick_first(FAULTS))
def test_a_fault_in_the_logic_is_caught(subjects, tmp_path, fault):
    name, core, module, old, new = FAULTS[fault]
    subject = copy_of(subjects[name], tmp_path)
    path = subject.design.folder / f"fpnet_{module}.sv"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    assert first_failure(subject, core)


@pytest.mark.parametrize("table", quick_first(["w0", "b"]))
@pytest.mark.parametrize("layer", quick_first(["block_conv0", "encoder_layer0", "head_layer0", "adblock"]))
def test_one_wrong_bit_in_a_table_is_traced_to_its_layer(subjects, tmp_path, layer, table):
    subject, core = copy_of(subjects["shared"], tmp_path), "sta" if "encoder" in layer else "ap"
    path = subject.design.folder / f"{layer}_{table}.mem"
    first, *others = path.read_text().split()
    path.write_text("\n".join([f"{int(first, 16) ^ 2:0{len(first)}x}", *others]) + "\n")
    failure = first_failure(subject, core)
    assert f"The first layer to differ is {layer.replace('block_conv', 'block0_layer')}," in failure
    (waveform,) = tmp_path.glob("*.vcd")
    assert str(waveform) in failure
    assert f"$scope module {layer} $end" in waveform.read_text()


def test_a_frame_that_fails_late_and_under_stalls_is_traced(subjects, tmp_path):
    subject = replace(subjects["shared"], waveforms=tmp_path)
    case = Case("random", "ap", subject, seed=1)
    expected = case.expected(case.random(300), subject.design)
    expected.result["zone"][270] ^= np.uint16(1)
    failure = (
        Case("golden", "ap", replace(subject, golden=(expected, subject.design.threshold)), 1).run().failure
    )
    assert failure.startswith("frame 270, result zone")
    assert "Every layer's values are right" in failure
