"""From one traced frame: the first layer that differs from the reference, and a waveform."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from vcd import VCDWriter

from fpnet.hls_export.frontend.probe import Probe
from fpnet.hw.design import Core, Design
from fpnet.hw.sim.core_bench import PERIOD_NS, Trace


def first_difference(
    design: Design, core: Core, trace: Trace, reference: Path, frame: NDArray[np.int8]
) -> str:
    """`frame` is the traced frame's input, as the reference takes it."""
    taps = design.taps[core]
    expected = Probe(reference).reader([tap["tensor"] for tap in taps])(frame[None])
    for tap, values in zip(taps, expected, strict=True):
        stream, beats, bits = tap["stream"], tap["beats"], tap["bits"]
        taken = [data for valid, ready, data in (cycle[stream] for cycle in trace.cycles) if valid and ready]
        first = (trace.ahead * tap["turns"] + tap["turn"]) * beats - trace.taken[stream]
        own = taken[max(0, first) : first + beats]
        for (beat, lane), value in np.ndenumerate(values.reshape(beats, -1).astype(np.int64)):
            if beat == len(own):
                return f"The first layer to differ is {tap['layer']}: it gave {beat} of its {beats} beats."
            found = own[beat] >> lane * bits & 2**bits - 1
            found -= (tap["signed"] and found >> bits - 1) << bits
            if found != value:
                both = f"RTL {found}, ONNX Runtime {value}"
                return f"The first layer to differ is {tap['layer']}, at beat {beat}, lane {lane}: {both}."
    return "Every layer's values are right, so the fault lies between the last layers and the ports."


def write_waveform(core: Core, trace: Trace, path: Path) -> None:
    """A VCD of the core's ports and of every stream between its operators."""
    with path.open("w") as file, VCDWriter(file, timescale="1 ns") as writer:
        clock = writer.register_var(f"fpnet_{core}", "clk", "wire", 1)
        wires = {
            name: [
                writer.register_var(f"fpnet_{core}.{name}", signal, "wire", bits)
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
