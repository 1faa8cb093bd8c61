"""What the reference says the ports must carry, and where the hardware differs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpnet.hls_export.frontend.runtime import Outputs
from fpnet.hw.design import RESULT, Design, Frames


def expected_frames(design: Design, tones: NDArray[Any] | None, reference: Outputs) -> Frames:
    """`tones` is the STA's input. Without it, the frames serve the AP alone."""
    frames: Frames = {} if tones is None else {design.source.payload: tones}
    frames |= {"code": design.pack_code(reference.code), "bfm_out": reference.bfm}
    if reference.zone is not None and reference.score is not None:
        result = frames["result"] = np.zeros(len(reference.code), RESULT)
        result["zone"], result["score"] = reference.zone, reference.score
        result["anomalous"] = reference.score > design.threshold
    return frames


def wrong_frames(expected: Frames, actual: Frames) -> list[int]:
    differs = [wanted != actual[payload] for payload, wanted in expected.items()]
    return np.flatnonzero(np.any([flags.reshape(len(flags), -1).any(1) for flags in differs], 0)).tolist()


def mismatches(design: Design, expected: Frames, actual: Frames) -> Iterator[str]:
    """One line for each value that differs, by frame. Every bit of every output is in some value."""
    padding = np.uint8(0xFF00 >> (-sum(design.code_bits) % 8) & 0xFF)

    def values(frames: Frames, frame: int) -> dict[str, NDArray[np.integer]]:
        code, fields = frames["code"][frame], RESULT.names if "result" in frames else None
        return {
            "codeword field {}": design.unpack_code(code[None])[0],
            "codeword padding": code[-1] & padding,
            "BFM tone {} lane {}": frames["bfm_out"][frame],
            **{f"result {name}": frames["result"][name][frame] for name in fields or ()},
        }

    for frame in wrong_frames(expected, actual):
        found = values(actual, frame)
        for name, wanted in values(expected, frame).items():
            for place in map(tuple, np.argwhere(wanted != found[name])):
                both = f"RTL {found[name][place]}, ONNX Runtime {wanted[place]}"
                yield f"frame {frame}, {name.format(*place)}: {both}"
