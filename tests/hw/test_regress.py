"""The regression passes on good RTL, and catches each of many faults put into it."""

import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from fpnet.hw.regress.case import Compiled
from fpnet.hw.regress.cases import cases_for, golden_frames
from tests.hls_export import networks
from tests.hw import tiny
from tests.hw.faults import FAULTS
from tests.hw.long import quick_first

# A spec and a deadline each. The precoder is a codec alone, with two streams and a map from tones to taps.
SUBJECTS = {
    "small": (tiny.spec(turned=1), "1us"),
    "fast": (tiny.spec(turned=1), ""),
    "precoder": (
        tiny.spec(zones=0, streams=2, aligned=True, orthonormal=True, taps=2, value_bits=(6, 4, 3, 1)),
        "1us",
    ),
    "trellis": (tiny.spec(zones=0, companded=True, trellis=True, value_bits=(5, 3) * 4 + (2, 1) * 13), "1us"),
    "csi": (tiny.spec(receivers=2, level_bits=(4, 3), companded=True), "1us"),
}
SHARED_SEED = 21  # of a drawn network with a shared block and a squared error


@pytest.fixture(scope="module")
def subject_of(tmp_path_factory, simulators):
    @cache
    def make(name):
        folder = tmp_path_factory.mktemp(name)
        if name == "shared":
            spec = networks.drawn_spec(SHARED_SEED)
            model = Compiled(networks.compile_to_rtl(networks.export(spec, folder), folder), folder)
        else:
            spec, deadline = SUBJECTS[name]
            model = tiny.compiled(folder, spec, deadline=deadline)
        return tiny.subject(model, spec, simulators)

    return make


@pytest.mark.parametrize("name", quick_first([*SUBJECTS, "shared"]))
@pytest.mark.parametrize("core", quick_first(["ap", "sta"]))
def test_good_rtl_passes(subject_of, name, core):
    subject = subject_of(name)
    saved = golden_frames(subject, 1), subject.design.threshold
    assert tiny.first_failure(replace(subject, golden=saved), core) is None


@pytest.mark.parametrize(
    ("name", "core"), [("precoder", "ap"), pytest.param("csi", "sta", marks=pytest.mark.regress)]
)
def test_a_core_with_other_ports_passes_in_its_shell(subject_of, name, core):
    assert tiny.first_failure(subject_of(name), core, ["malformed"]) is None


def test_the_corners_are_reached(subject_of):
    _, on_the_ap = cases_for(subject_of("small"), 1, ["corners"])
    reached = on_the_ap.run().reached
    assert reached.pop("argmax tie") == "yes"
    assert not any(text.startswith("0 ") for text in reached.values())


def test_each_faults_text_is_in_its_module():
    root = Path(__file__).parents[2]
    texts = {
        path.stem: path.read_text() for top in ("hls_export", "hw") for path in root.glob(f"{top}/**/*.sv")
    }
    assert [
        name for name, (*_, module, old, _) in FAULTS.items() if old not in texts[f"fpnet_{module}"]
    ] == []


@pytest.mark.parametrize("fault", quick_first(FAULTS))
def test_a_fault_in_the_logic_is_caught(subject_of, tmp_path, fault):
    name, core, *change = FAULTS[fault]
    assert tiny.first_failure(tiny.with_fault(subject_of(name), tmp_path, *change), core)


@pytest.mark.regress
@pytest.mark.parametrize("table", ["w0", "b"])
@pytest.mark.parametrize("layer", ["block_conv0", "encoder_layer0", "head_layer0", "adblock"])
def test_one_wrong_bit_in_a_table_is_traced_to_its_layer(subject_of, tmp_path, layer, table):
    subject, core = subject_of("shared"), "sta" if "encoder" in layer else "ap"
    folder = shutil.copytree(subject.design.folder, tmp_path / "rtl")
    path = folder / f"fpnet_{layer}_{table}.mem"
    first, *others = path.read_text().split()
    path.write_text("\n".join([f"{int(first, 16) ^ 2:0{len(first)}x}", *others]) + "\n")
    faulty = replace(subject, design=replace(subject.design, folder=folder), waveforms=tmp_path)
    failure = tiny.first_failure(faulty, core)
    named = layer.replace("block_conv", "decoder_block0_layer")
    assert f"The first layer to differ is {named}," in failure
    (waveform,) = tmp_path.glob("*.vcd")
    assert str(waveform) in failure
    assert f"$scope module {layer} $end" in waveform.read_text()


def test_a_frame_that_fails_late_and_under_stalls_is_traced(subject_of, tmp_path):
    subject = replace(subject_of("small"), waveforms=tmp_path)
    _, case = cases_for(subject, 1, ["random"])
    expected = case.expected(case.random(300))
    expected["result"]["zone"][270] ^= np.uint16(1)
    failure = tiny.first_failure(
        replace(subject, golden=(expected, subject.design.threshold)), "ap", ["golden"]
    )
    assert failure.startswith("frame 270, result zone")
    assert "Every layer's values are right" in failure
