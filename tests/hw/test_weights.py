"""Loadable weights: the files, the loader in the cores, and the driver."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hw.design import CORES
from fpnet.hw.driver.weights import read_weights
from fpnet.hw.regress.cases import cases_for
from fpnet.hw.shell import shell_sources, shell_top
from fpnet.hw.ship import model_files, write_shipped
from fpnet.hw.sim import shell_sim
from fpnet.hw.sim.compare import expected_frames, mismatches
from fpnet.hw.stamp import restamp
from tests.hw import tiny
from tests.hw.long import quick_first
from tests.hw.weights_tasks import holds, refusals

SPEC = tiny.spec(turned=1)
LOADING = ["reload", "bad-loads", "load-in-stream"]

# Module, old text and new.
FAULTS = {
    "checksum is ignored": ("loader", "crc == RESIDUE && ", ""),
    "architecture is ignored": ("loader", "crc != SIGNATURE_CRC", "1'b0"),
    "length is ignored": ("loader", "RESIDUE && past_tables", "RESIDUE"),
    "half the tables are lost": ("loader", "TABLE_BYTES - 1", "TABLE_BYTES / 2"),
    "a reset trusts half a model": ("loader", "if (loading && rst) spoiled", "if (rst) whole"),
    "a table takes another's bytes": ("table", " && ours", ""),
    "a load does not wait for frames": ("frame_gate", " && &level", ""),
    "the gate closes in mid-frame": ("frame_gate", "open && !may_close && !rst", "1'b0"),
    "outputs are not cleared": ("ap", "!weights_ok ? '0 : ", ""),
    "the threshold stays": ("shell_registers", "rst || weights_busy", "rst"),
    "a batch is cut by a load": ("shell_diverter", "asked && !in_batch", "asked"),
    "records hide the refusal": ("shell_stream", "8'(!weights_ok)", "8'd0"),
}


@pytest.fixture(scope="module")
def subject(tmp_path_factory, simulators):
    own, *others = (
        tiny.compiled(tmp_path_factory.mktemp("model"), SPEC, change, loadable=True)
        for change in (lambda network: None, tiny.shuffled, tiny.extreme)
    )
    return tiny.subject(own, SPEC, simulators, others)


def golden(model, count=20):
    tones = tiny.inputs(SPEC, count)
    return expected_frames(model.design, tones, run_reference(model.exported, tones))


def test_models_of_one_architecture_differ_only_in_tables_and_vectors(subject, tmp_path):
    folders = []
    for model in (subject, *subject.others):
        write_shipped(model.design, golden(model), {}, folder := tmp_path / model.design.digest)
        folders.append({str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()})
    for other in folders[1:]:
        different = {name for name in {*other, *folders[0]} if other.get(name) != folders[0].get(name)}
        assert {"sta.weights", "ap.weights"} <= different <= set(model_files(subject.design))


def test_the_stations_file_stays_while_its_encoder_does(subject, tmp_path):
    adapted = tiny.compiled(tmp_path, SPEC, lambda network: tiny.shuffled(network.head), loadable=True)
    same = [
        (adapted.design.folder / name).read_bytes() == (subject.design.folder / name).read_bytes()
        for name in ("sta.weights", "ap.weights")
    ]
    assert same == [True, False]


@pytest.mark.parametrize("name", LOADING)
def test_the_loading_cases_pass(subject, name):
    assert [case.run().failure for case in cases_for(subject, 1, [name])] == [None, None]


def test_one_simulation_runs_two_models(subject):
    other = subject.others[0]
    old, new = golden(subject), golden(other)
    reload = shell_sim.run_with_reload(
        subject.design, other.design, old["bfm_in"], new["bfm_in"], subject.cache
    )
    assert [
        *mismatches(subject.design, old, reload.before),
        *mismatches(other.design, new, reload.after),
    ] == []
    assert not np.array_equal(old["code"], new["code"])
    size = (other.design.folder / "ap.weights").stat().st_size
    assert size < reload.load_cycles["ap"] < 1.25 * size + 500


def test_the_driver_refuses_a_wrong_file_and_the_core_keeps_its_model(subject, tmp_path):
    good = read_weights(subject.others[0].design.folder / "ap.weights")
    data = good.to_bytes()
    files = {
        "is no fpnet weights file": b"",
        "damaged or cut short": data[:-8],
        "checksum is wrong": data[:40] + bytes([data[40] ^ 1]) + data[41:],
        "is for the STA, not the AP": (subject.design.folder / "sta.weights").read_bytes(),
        "is for architecture 00000000": replace(good, architecture="0" * 8).to_bytes(),
    }
    paths = {cause: tmp_path / f"{number}.weights" for number, cause in enumerate([*files, "No such file"])}
    for cause, content in files.items():
        paths[cause].write_bytes(content)
    task = partial(refusals, list(paths.values()), golden(subject))
    *messages, last = shell_sim.run_task(
        subject.design, "ap", task, subject.cache, task_folder=Path(__file__).parents[2]
    )
    for (cause, path), message in zip(paths.items(), messages, strict=True):
        assert cause in message and str(path) in message
    assert last == "The AP holds no whole model. Load ap.weights."


def test_an_edit_reaches_the_weights_files(subject, tmp_path):
    design = replace(subject.design, folder=shutil.copytree(subject.design.folder, tmp_path / "rtl"))
    edited = restamp(design, "an edit")
    assert read_weights(design.folder / "ap.weights").digest == edited.digest != design.digest
    assert shell_sim.run_task(
        edited, "ap", partial(holds, edited.digest), subject.cache, task_folder=Path(__file__).parents[2]
    )


@pytest.mark.parametrize("core", CORES)
def test_lint_is_clean(subject, core):
    tiny.lint(shell_sources(subject.design, core), shell_top(subject.design, core))


@pytest.mark.parametrize("fault", quick_first(FAULTS))
def test_a_fault_in_the_loader_is_caught(subject, tmp_path, fault):
    module, old, new = FAULTS[fault]
    faulty = tiny.with_fault(subject, tmp_path, module, old, new)
    assert tiny.first_failure(faulty, "ap", LOADING)
