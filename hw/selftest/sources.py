"""Writes the self-test's own files. The cores and their shells stay where they are."""

from dataclasses import dataclass
from pathlib import Path

from fpnet.base.templates import render
from fpnet.hw.design import Design, Frames
from fpnet.hw.emit import copy_source, write_source
from fpnet.hw.selftest import clocking, protocol, transcript

_HERE = Path(__file__).parent
_PARTS = ("receiver", "transmitter", "request", "reply", "dma", "bridge", "player")
_OWN_LUTS = 1500  # besides the cores' and their shells', with a margin
_BYTES_A_BRAM36 = 4096
_LOCK_MICROSECONDS = 200
_CYCLES_AN_ENTRY = 8  # of the transcript, at most


@dataclass(frozen=True)
class SelfTest:
    top: str
    sources: list[str]  # in compile order: the last adds the clock and the pins to the one before it
    table: str  # the transcript: the one file that depends on the weights
    bench: str  # a module, in the file of its name
    clock_mhz: float  # as the PLL makes it


def obstacle(design: Design) -> str:
    """Why there can be no self-test, if so. It holds both cores, and each is sized for a whole board."""
    board, model = design.board, design.model
    if not board.pins:
        return f"the board file of {board.name} has no [pins]"
    table_bytes = 2 * protocol.buffer_bytes(model) + transcript.table_entries(model)
    own = {"lut": _OWN_LUTS, "bram36": table_bytes / _BYTES_A_BRAM36}
    for kind, most in board.budget.items():
        if (used := own.get(kind, 0) + sum(core.estimate[kind] for core in design.cores.values())) > most:
            return (
                f"both cores together would need about {used:,.0f} {kind.upper()}, and a design may use "
                f"{most:,} on the {board.name}. A longer DEADLINE or a lower BUDGET makes them smaller"
            )
    return ""


def write_selftest(design: Design, golden: Frames, folder: Path) -> SelfTest:
    board, pins, model, prefix = design.board, design.board.pins, design.model, design.prefix
    assert pins
    pll = clocking.choose_pll(board.family, pins.oscillator_mhz, design.clock_mhz)
    played = transcript.record(model, golden)
    slowest = max(model.cycles.values())
    both_rounds = 2 * (_CYCLES_AN_ENTRY * len(played.entries) + 8 * played.frames * slowest)
    values = {
        "board": board,
        "pins": pins,
        "model": model,
        "protocol": protocol,
        "pll": pll,
        "differential": bool(pins.oscillator.negative) and board.family != "ecp5",  # an ECP5 implies its pair
        "buffer_words": protocol.buffer_bytes(model) // model.word_bytes,
        "entries": len(played.entries),
        "patience_bits": (4 * slowest + 1024).bit_length(),
        "uart_divider": clocking.uart_divider(pins, pll.mhz),
        "blink_bits": int(pll.mhz * 1e6).bit_length(),
        "most_microseconds": _LOCK_MICROSECONDS + round(both_rounds / pll.mhz),
    }

    def generate(part: str) -> str:
        text = render(_HERE / f"templates/{part}.sv.j2", **values)
        return write_source(folder, prefix, f"fpnet_selftest_{part}.sv", text)

    folder.mkdir(exist_ok=True)
    modules = [*(f"fpnet_selftest_{part}.sv" for part in _PARTS), "fpnet_selftest.sv"]
    copied = [copy_source(folder, prefix, _HERE / "rtl" / name) for name in modules]
    sources = [generate("pkg"), *copied, generate("top")]
    table = design.prefixed("fpnet_selftest_transcript.mem")
    (folder / table).write_text("".join(f"{entry:03x}\n" for entry in played.entries))
    return SelfTest(Path(sources[-1]).stem, sources, table, Path(generate("tb")).stem, pll.mhz)
