"""A peer's RTL in the bench that times our own cores."""

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.base.files import user_cache
from fpnet.hls_export.finn.chains import Integers, Vectors
from fpnet.hls_export.finn.stitch import Rtl, Stream
from fpnet.hw.sim import checks, simulator, stream_bench


def simulate(rtl: Rtl, vectors: Vectors, about_cycles: int) -> int:
    """The latency of the first frame, which enters an idle design. The others meet random stalls.

    One wrong value is an error.
    """
    folder, beats = rtl.sources[0].parent, vectors.outputs.shape[1] // rtl.result.lanes
    frames = _packed(vectors.inputs, rtl.source)
    job = stream_bench.Job("s_in", frames, {"m_out": beats}, [], 1, about_cycles, None)
    widths = {"s_in": rtl.source.lanes * rtl.source.bits, "m_out": rtl.result.lanes * rtl.result.bits}
    program = checks.stream_simulator(rtl.sources, rtl.top, widths, user_cache())
    record = simulator.run(program, stream_bench.__name__, job, folder)
    given = record.beats["m_out"]
    if record.hung or len(given) != len(frames) * beats:
        raise FpnetError(f"{folder}: this RTL gave {len(given)} beats of {len(frames) * beats}.")
    if wrong := int((_unpacked(given, rtl.result) != vectors.outputs.ravel()).sum()):
        raise FpnetError(f"{folder}: this RTL gave {wrong} wrong values of {vectors.outputs.size}.")
    return record.spans["m_out"].last_offered - record.spans["s_in"].first_taken + 1


def _packed(frames: Integers, stream: Stream) -> list[list[int]]:
    fields = (frames % 2**stream.bits).reshape(len(frames), -1, stream.lanes).tolist()
    return [[sum(x << lane * stream.bits for lane, x in enumerate(beat)) for beat in f] for f in fields]


def _unpacked(beats: list[int], stream: Stream) -> Integers:
    bits = stream.bits
    fields = np.array([(beat >> lane * bits) % 2**bits for beat in beats for lane in range(stream.lanes)])
    negative = stream.signed & (fields >= 2 ** (bits - 1))
    return fields - 2**bits * negative
