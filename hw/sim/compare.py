"""What the reference says the ports must carry, and where the hardware differs."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fpnet.hls_export.frontend.runtime import Outputs
from fpnet.hw.design import RESULT, Design, Frames


def expected_frames(design: Design, bfm: NDArray[np.int8], reference: Outputs) -> Frames:
    result = np.zeros(len(bfm), RESULT)
    result["zone"], result["score"] = reference.zone, reference.score
    result["anomalous"] = reference.score > design.threshold
    return Frames(bfm, design.pack_code(reference.code), reference.bfm, result)


def wrong_frames(expected: Frames, actual: Frames) -> list[int]:
    differs = [wanted != getattr(actual, port) for port, wanted in vars(expected).items()]
    return np.flatnonzero(np.any([flags.reshape(len(flags), -1).any(1) for flags in differs], 0)).tolist()


def mismatches(design: Design, expected: Frames, actual: Frames) -> Iterator[str]:
    """One line for each value that differs, by frame. Every bit of every port is in some value."""
    padding = np.uint8(0xFF00 >> (-sum(design.code_bits) % 8) & 0xFF)

    def values(frames: Frames) -> dict[str, NDArray[np.integer]]:
        return {
            "codeword field {}": design.unpack_code(frames.code),
            "codeword padding": frames.code[:, -1] & padding,
            "BFM tone {} lane {}": frames.bfm_out,
            **{f"result {name}": frames.result[name] for name in RESULT.names or ()},
        }

    wanted, found = values(expected), values(actual)
    wrong = {name: wanted[name] != found[name] for name in wanted}
    for frame in wrong_frames(expected, actual):
        for name, flags in wrong.items():
            for place in np.argwhere(flags[frame]):
                at = (frame, *place)
                both = f"RTL {found[name][at]}, ONNX Runtime {wanted[name][at]}"
                yield f"frame {frame}, {name.format(*place)}: {both}"
