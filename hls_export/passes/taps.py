"""Where each layer's values pass in the hardware, so that a bench can compare them with the reference's."""

import json
from dataclasses import asdict, dataclass

from qonnx.core.modelwrapper import ModelWrapper


@dataclass(frozen=True)
class Tap:
    layer: str
    tensor: str  # in the streamlined graph and the reference
    stream: str
    turn: int = 0  # which of a shared block's uses


def taps(model: ModelWrapper) -> list[Tap]:
    """In the order of computation."""
    return [Tap(**fields) for fields in json.loads(model.get_metadata_prop("taps"))]


def set_taps(model: ModelWrapper, values: list[Tap]) -> None:
    model.set_metadata_prop("taps", json.dumps(list(map(asdict, values))))
