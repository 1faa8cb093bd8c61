"""The shell's RTL, through the board's driver and the DMA model. Functions named `task_*` run inside
the simulator, where a failed assertion fails the simulation."""

import itertools
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from cocotb.task import resume

from fpnet.base.errors import FpnetError
from fpnet.base.files import user_cache
from fpnet.hw import driver, tools
from fpnet.hw.design import CORES
from fpnet.hw.driver import Register
from fpnet.hw.shell import shell_sources
from fpnet.hw.sim.shell_sim import run_task, run_through_shell
from tests.hw.shell_support import random_frames, stand_in


@pytest.fixture(scope="module")
def design(tmp_path_factory):
    return stand_in(tmp_path_factory.mktemp("shell") / "my $run [1]")


@pytest.fixture
def simulate(design):
    def run(core, task, *arguments, design=design):
        root = Path(__file__).parents[2]
        return run_task(design, core, partial(task, *arguments), user_cache(), task_folder=root)

    return run


def test_frames_are_bit_exact_across_several_batches(design):
    golden = random_frames(design, 300)
    frames, latency = run_through_shell(design, golden["bfm_in"], user_cache())
    for name, wanted in golden.items():
        np.testing.assert_array_equal(frames[name], wanted, strict=True)
    core = design.tones + 1
    assert latency == {
        "sta_core_cycles": core,
        "ap_core_cycles": core,
        "sta_cycles": core + 4,
        "ap_cycles": core + 4,
    }


def task_cut_batches(golden, accelerator, board):
    board.dma.stall = 0.4
    size = accelerator.model.frame_bytes(accelerator.core)[0]
    batch = np.random.default_rng(1).integers(0, 256, 3 * size, dtype=np.uint8)
    whole = accelerator.exchange(batch)
    statuses = []
    for length in (1, 8, size - 1, size, size + 3, 3 * size - 8, 3 * size - 1):
        records = accelerator.exchange(batch[:length])
        statuses.append(records[:, -1].tolist())
        assert (records[: length // size] == whole[: length // size]).all()
        assert (accelerator.exchange(batch) == whole).all()
    counts = accelerator.read(Register.FRAMES), accelerator.read(Register.ERRORS)
    driver.self_test(accelerator, golden)
    return statuses, counts


@pytest.mark.parametrize("core", CORES)
def test_a_cut_batch_gives_an_error_record_and_the_next_is_right(design, simulate, core):
    statuses, counts = simulate(core, task_cut_batches, random_frames(design, 3))
    assert statuses == [[1], [1], [1], [0], [0, 1], [0, 0, 1], [0, 0, 1]]
    assert counts == (8 * 3 + 12, 6)


def task_batch_cycles(accelerator, board):
    cycles = []
    for frames in (1, 11):
        accelerator.exchange(np.zeros(frames * accelerator.model.frame_bytes(accelerator.core)[0], np.uint8))
        cycles.append((accelerator.read(Register.BATCH_CYCLES), accelerator.read(Register.LATENCY)))
    return cycles


@pytest.mark.parametrize(("core", "added", "interval"), [("sta", 4, 28), ("ap", 4, 29)])
def test_shell_adds_few_cycles_and_moves_a_word_a_cycle(simulate, core, added, interval):
    assert simulate(core, task_batch_cycles) == [(29 + added, 29), (29 + added + 10 * interval, 29)]


def task_late_result(accelerator, board):
    accelerator.decode(np.full((2, accelerator.model.code_bytes), 50, np.uint8))
    return accelerator.read(Register.LATENCY)


def test_latency_waits_for_a_result_that_follows_its_bfm(simulate):
    assert simulate("ap", task_late_result) == 52


def task_thresholds(golden, accelerator, board):
    flags = []
    score = golden["result"]["score"][0]
    for threshold in (score - 1, score, 0, 2**32 - 1):
        accelerator.set_threshold(threshold)
        flags.append(int(accelerator.decode(golden["code"])[1]["anomalous"][0]))
    driver.self_test(accelerator, golden)
    accelerator.reset()
    return flags, accelerator.read(Register.THRESHOLD), accelerator.read(Register.FRAMES)


def test_threshold_changes_without_a_rebuild_and_outlives_a_reset(design, simulate):
    assert simulate("ap", task_thresholds, random_frames(design, 4)) == ([1, 0, 1, 0], 2**32 - 1, 0)


def task_registers(accelerator, board):
    write, read = board.shell.write_if, board.shell.read_if

    async def add_pauses():
        channels = write.aw_channel, write.w_channel, write.b_channel, read.ar_channel, read.r_channel
        for seed, channel in enumerate(channels):
            channel.set_pause_generator(itertools.cycle(np.random.default_rng(seed).random(97) < 0.6))

    resume(add_pauses)()
    resume(board.shell.write)(Register.THRESHOLD + 1, b"\xee")
    for offset in (Register.ID, Register.DIGEST_LOW, Register.FRAMES, 0x110, 0xFFC):
        board.link.shell.write(int(offset), 0xFFFF_FFFF)
    return resume(board.shell.read_dwords)(0, 12), accelerator.read(0x110)


def test_registers_follow_strobes_and_ignore_other_writes(simulate):
    wanted = [0x4150_0001, 0, 0x89AB_CDEF, 0x0123_4567, 0x8000_EE23, 0, 0, 0, 0, 0, 0, 0]
    assert simulate("ap", task_registers) == (wanted, 0)


def task_faults(golden, accelerator, board):
    def fails(match, call, *arguments):
        with pytest.raises(driver.DriverError, match=match):
            call(*arguments)

    fails("must be int8 of shape .28, 6., not float64", accelerator.encode, golden["bfm_in"].astype(float))
    fails("needs ap.bit", accelerator.decode, golden["code"])
    fails("not -1", accelerator.set_threshold, -1)
    fails("not 0", accelerator.exchange, np.zeros(0, np.uint8))
    fails("not ap.bit", driver.Accelerator, accelerator.model, "ap", board.link)
    wrong = golden | {"code": golden["code"] ^ np.eye(*golden["code"].shape, -2, np.uint8)}
    fails("code differs in 1 of 3 frames, first in frame 2", driver.self_test, accelerator, wrong)

    board.dma.stall = 0.999  # the batch is still in mid-frame when the wait ends
    fails("A batch of 672 bytes did not finish", accelerator.encode, golden["bfm_in"])
    board.dma.stall = 0
    nowhere = type(board.link.receive)(0x1000, len(board.link.receive))
    lost = driver.Accelerator(accelerator.model, "sta", replace(board.link, receive=nowhere))
    fails("receive channel stopped with a decode error", lost.encode, golden["bfm_in"])
    return accelerator.encode(golden["bfm_in"][:0]), accelerator.encode(golden["bfm_in"])


def test_driver_names_each_fault_and_recovers(design, simulate):
    golden = random_frames(design, 3)
    none, code = simulate("sta", task_faults, golden)
    assert none.shape == (0, design.code_bytes)
    np.testing.assert_array_equal(code, golden["code"])


def test_another_models_bitstream_is_refused(design, simulate):
    for core, digest in (("sta", "1123456789abcdef"), ("ap", "0123456789abcdee")):
        with pytest.raises(FpnetError, match=f"holds model 0123456789abcdef, not {digest}"):
            simulate(core, task_batch_cycles, design=replace(design, digest=digest))


def test_an_sta_serves_a_model_that_differs_only_in_its_ap(design, simulate):
    adapted = replace(design, digest="0123456789abcdee")
    assert simulate("sta", task_batch_cycles, design=adapted) == simulate("sta", task_batch_cycles)


def test_wide_words_with_a_codeword_that_fills_one(tmp_path, simulate):
    wide = stand_in(tmp_path, tones=16, lanes=20, code_bytes=32)
    assert simulate("ap", task_cut_batches, random_frames(wide, 8), design=wide)[1] == (36, 6)


def lint(*arguments):
    command = [tools.find("verilator"), "--lint-only", "-Wall", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("sizes", [(28, 6, 13), (16, 4, 5), (64, 8, 8), (30, 12, 50), (512, 32, 50)])
@pytest.mark.parametrize("core", CORES)
def test_shell_is_lint_clean(tmp_path, sizes, core):
    waiver = tmp_path / "stand_in.vlt"
    waiver.write_text('`verilator_config\nlint_off -file "*fpnet_cores.sv"\n')
    done = lint(
        "--top-module", f"fpnet_shell_{core}", waiver, *shell_sources(stand_in(tmp_path, *sizes), core)
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_a_bad_parameter_stops_elaboration(tmp_path):
    done = lint(
        "--top-module", "fpnet_shell_stream", "-GWORD_BYTES=12", *shell_sources(stand_in(tmp_path), "ap")
    )
    assert done.returncode != 0
    assert "must be a power of two from 4 to 128, as in AXI DMA, not 12" in done.stderr
