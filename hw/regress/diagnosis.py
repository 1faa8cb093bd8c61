"""From one traced frame: the first layer that differs from the reference, and a waveform."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from vcd import VCDWriter

from fpnet.hls_export.frontend.probe import Probe
from fpnet.hw.design import Core, Tap
from fpnet.hw.sim.stream_bench import PERIOD_NS, Trace


def first_difference(core: Core, trace: Trace, reference: Path, frame: NDArray[Any]) -> str:
    """`frame` is the traced frame's input, as the reference takes it: a batch of one."""
    expected = Probe(reference).reader([tap.tensor for tap in core.taps])(frame)
    for tap, values in zip(core.taps, expected, strict=True):
        beats = _own_beats(tap, trace)
        for (beat, lane), value in np.ndenumerate(values.reshape(tap.beats, -1).astype(np.int64)):
            if beat == len(beats):
                return f"The first layer to differ is {tap.layer}: it gave {beat} of its {tap.beats} beats."
            if (found := _lane(tap, beats[beat], lane)) != value:
                both = f"RTL {found}, ONNX Runtime {value}"
                return f"The first layer to differ is {tap.layer}, at beat {beat}, lane {lane}: {both}."
    return "Every layer's values are right, so the fault lies between the last layers and the ports."


def _own_beats(tap: Tap, trace: Trace) -> list[int]:
    """The traced frame's, among all that crossed the tap's stream during the trace."""
    handshakes = (cycle[tap.stream] for cycle in trace.cycles)
    taken = [data for valid, ready, data in handshakes if valid and ready]
    earlier_passes = trace.ahead * tap.uses + tap.use
    first = earlier_passes * tap.beats - trace.taken[tap.stream]
    return taken[max(0, first) : first + tap.beats]


def _lane(tap: Tap, beat: int, lane: int) -> int:
    span = 1 << tap.bits
    value = (beat >> lane * tap.bits) % span
    return value - span if tap.signed and value >= span // 2 else value


def write_waveform(core: Core, trace: Trace, path: Path) -> None:
    """A VCD of the core's ports and of every stream between its operators."""
    with path.open("w") as file, VCDWriter(file, timescale="1 ns") as writer:
        clock = writer.register_var(core.module, "clk", "wire", 1)
        wires = {
            name: [
                writer.register_var(f"{core.module}.{name}", signal, "wire", bits)
                for signal, bits in (("valid", 1), ("ready", 1), ("data", width))
            ]
            for name, width in trace.widths.items()
        }
        for index, cycle in enumerate(trace.cycles):
            writer.change(clock, index * PERIOD_NS, 1)
            for name, values in cycle.items():
                for wire, value in zip(wires[name], values, strict=True):
                    writer.change(wire, index * PERIOD_NS, int(value))
            writer.change(clock, index * PERIOD_NS + PERIOD_NS // 2, 0)
