"""The real host code, through a pseudo-terminal, against the whole RTL of the self-test."""

from dataclasses import replace

import numpy as np
import pytest

from fpnet.base.errors import FpnetError
from fpnet.hw.driver import DriverError, Register
from fpnet.hw.selftest import link
from fpnet.hw.selftest.host import open_board
from fpnet.hw.selftest.protocol import Command, Request
from tests.hw.build.support import write_folder
from tests.hw.selftest.support import build_board, powered, tables_of, with_fast_uart
from tests.hw.shell_support import random_frames, stand_in

TRANSCRIPT = "fpnet_selftest_transcript.mem"


@pytest.fixture(scope="module")
def design(tmp_path_factory):
    return with_fast_uart(stand_in(tmp_path_factory.mktemp("rtl")))


@pytest.fixture(scope="module")
def folder(design, tmp_path_factory):
    return write_folder(design, tmp_path_factory.mktemp("build"))


@pytest.fixture(scope="module")
def program(folder):
    return build_board(folder)


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """The simulation is far slower than a board."""
    monkeypatch.setattr(link, "GRACE_SECONDS", 60)


@pytest.fixture
def cable(program, folder):
    with tables_of(folder) as tables, powered(program, tables) as cable:
        yield cable


def once(change):
    """Changes the next bytes that pass, and no others."""
    changes = iter([change])
    return lambda data: next(changes, bytes)(data)


def test_the_verdict_digest_and_latency_are_read(design, folder, cable):
    assert cable.led == "pass"
    with open_board(folder, cable.port) as board:
        status = board.status()
    assert (status.digest, status.frames) == (design.digest, 12)
    assert status.cycles == {"sta": design.tones + 1, "ap": design.tones + 1}
    assert status.lines()[2] == "STA latency: 29 cycles, 2.900 us"


@pytest.mark.parametrize("baud_error", [-0.02, 0.02])
def test_more_frames_than_a_buffer_holds_come_back_bit_exact(design, folder, program, baud_error):
    expected = random_frames(design, 40)
    with (
        tables_of(folder) as tables,
        powered(program, tables, baud_error) as cable,
        open_board(folder, cable.port) as board,
    ):
        found = board.run_frames(expected["bfm_in"])
    assert set(found) == {"code", "bfm_out", "result"}
    assert all(np.array_equal(found[name], expected[name]) for name in found)


@pytest.mark.parametrize("payload", ["bfm_in", "code", "bfm_out", "result"])
def test_one_wrong_golden_bit_lights_the_fail_led(design, program, tmp_path, payload):
    golden = random_frames(design, 12)
    golden[payload].view(np.uint8).reshape(12, -1)[11, 2] ^= 0x10
    folder = write_folder(design, tmp_path, golden)
    with tables_of(folder) as tables, powered(program, tables) as cable:
        assert cable.led == "fail"
        with pytest.raises(FpnetError, match="Power-up test: FAIL"), open_board(folder, cable.port):
            pass


def test_the_entry_at_fault_is_named(folder, program):
    with tables_of(folder) as tables:
        entries = (tables / TRANSCRIPT).read_text().split()
        entries[15_999] = f"{int(entries[15_999], 16) ^ 1:03x}"
        (tables / TRANSCRIPT).write_text("\n".join(entries))
        with (
            powered(program, tables) as cable,
            pytest.raises(FpnetError, match="line 16,000 of"),
            open_board(folder, cable.port),
        ):
            pass


@pytest.mark.parametrize(
    ("table", "entry"), [(TRANSCRIPT, "000"), (TRANSCRIPT, "100"), ("fpnet_masks.mem", "00")]
)
def test_a_table_that_was_lost_lights_the_fail_led(folder, program, table, entry):
    with tables_of(folder) as tables:
        (tables / table).write_text(f"{entry}\n" * len((tables / table).read_text().split()))
        with powered(program, tables) as cable:
            assert cable.led == "fail"


def test_noise_is_named_does_no_harm_and_the_line_recovers(design, cable):
    read = Request(Command.READ, "ap", Register.THRESHOLD)
    with link.connect(cable.port, 1_000_000) as bridge:
        cable.down = once(lambda data: data[:6] + bytes([data[6] ^ 4]) + data[7:])
        with pytest.raises(DriverError, match=r"damaged on its way.*noisy"):
            bridge.ask(Request(Command.WRITE, "ap", Register.THRESHOLD, 5))
        assert bridge.ask(read)[0] == design.threshold

        cable.up = once(lambda data: data[:1] + b"\x55" + data[1:])
        with pytest.raises(DriverError, match="no right reply"):
            bridge.ask(read)
        assert bridge.ask(read)[0] == design.threshold


def test_a_batch_that_gets_too_few_records_is_named(cable):
    with (
        link.connect(cable.port, 1_000_000) as bridge,
        pytest.raises(DriverError, match="STA did not answer"),
    ):
        bridge.ask(Request(Command.SEND, "sta", value=2, words=bytes(8)), reply_bytes=16)


def test_a_pulled_cable_is_named(design, folder, cable):
    def pull(data):
        cable.plugged = len(data) < 100
        return data[:100]

    with pytest.raises(FpnetError, match="Is the cable in"), open_board(folder, cable.port) as board:
        cable.down = pull
        board.run_frames(random_frames(design, 4)["bfm_in"])


def test_another_models_bitstream_is_named(design, cable, tmp_path):
    folder = write_folder(replace(design, digest="f" * 16), tmp_path)
    with pytest.raises(FpnetError, match=f"holds model {design.digest}"), open_board(folder, cable.port):
        pass


@pytest.mark.parametrize(("answer", "cause"), [(b"", "fell silent"), (b"zcu102 login: ", "another device's")])
def test_the_port_of_another_device_is_named(folder, cable, monkeypatch, answer, cause):
    monkeypatch.setattr(link, "GRACE_SECONDS", 0.5)
    cable.up = lambda data: answer
    with pytest.raises(FpnetError, match=cause), open_board(folder, cable.port):
        pass


def test_a_path_that_is_no_serial_port_is_named(folder, tmp_path):
    (tmp_path / "notes").write_text("mine")
    for name in ("notes", "absent"):
        with (
            pytest.raises(FpnetError, match=f"Cannot open .*{name}"),
            open_board(folder, str(tmp_path / name)),
        ):
            pass
    assert (tmp_path / "notes").read_text() == "mine"
