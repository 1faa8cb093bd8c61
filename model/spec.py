"""A model's description of itself, `spec.json`: every width, step and number format. It needs no torch.

A network is built from this record alone. The defaults here are part of the stored format: a new field must
default to what models without it compute.
"""

from dataclasses import asdict, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, NonNegativeInt, PositiveInt, ValidationError
from pydantic.dataclasses import dataclass

from fpnet.base.errors import FpnetError, naming
from fpnet.base.files import read_json, write_json

_CLOSED = ConfigDict(extra="forbid")


@dataclass(frozen=True, config=_CLOSED)
class Part:
    """One network's hidden layers: units of dense ones, or channels within a residual block."""

    widths: tuple[PositiveInt, ...] = ()
    weight_bits: PositiveInt = 8
    activation_bits: PositiveInt = 8


@dataclass(frozen=True, config=_CLOSED)
class CompactArchitecture:
    """The code is the BFM's values, then the levels' values, then a quadrant for each turned entry."""

    value_bits: tuple[PositiveInt, ...]  # the width of each of the BFM's values
    code_exponent: int  # all fields share one step
    encoder: Part
    decoder: Part
    head: Part
    turned: NonNegativeInt = 0  # entries that take the quadrant step
    aligned: bool = False  # whether the STA turns each tone's phase to follow the tone before
    orthonormal: bool = False  # whether the AP ends with Gram-Schmidt
    taps: NonNegativeInt = 0  # the dense layers see this many mixtures of the tones; 0: the tones themselves
    companded: bool = False  # whether a field's levels are those of a bell curve, and not evenly spaced
    trellis: bool = False  # whether the BFM's companded fields are trellis-coded
    level_bits: tuple[PositiveInt, ...] = ()  # the width of each value made from the CSI's amplitudes
    quadrant_bits: PositiveInt = 2
    score_offset: PositiveInt = 2**23  # above any accumulator of the head

    @property
    def code_bits(self) -> list[int]:
        return [*self.value_bits, *self.level_bits, *[self.quadrant_bits] * self.turned]


@dataclass(frozen=True, config=_CLOSED)
class PaperArchitecture:
    """The defaults are the published networks, with 8-bit numbers."""

    values: PositiveInt  # of the code, and of ADBlock's latent
    value_bits: PositiveInt = 5
    code_exponent: int = -2
    encoder: Part = Part()
    decoder: Part = Part((8, 16, 32))
    head: Part = Part()
    adblock: Part = Part((8, 16, 32))
    decoder_blocks: NonNegativeInt = 4
    adblock_blocks: NonNegativeInt = 2
    kernel: PositiveInt = 3
    block_kernel: PositiveInt = 5
    slope: float = 1 / 8  # of LeakyReLU: a power of two, so that hardware needs only a shift

    @property
    def code_bits(self) -> list[int]:
        return [self.value_bits] * self.values


@dataclass(frozen=True, config=_CLOSED)
class Spec:
    """Without an architecture it is a request, which the preset completes from the training data."""

    preset: str
    tones: PositiveInt
    antennas: PositiveInt
    streams: PositiveInt
    zones: NonNegativeInt  # logits built; 0: a codec alone
    bits: PositiveInt  # the feedback budget
    architecture: CompactArchitecture | PaperArchitecture | None = None
    receivers: NonNegativeInt = 0  # the station's antennas if its port takes CSI; 0: it takes the BFM
    lane_bits: PositiveInt = 8
    lane_exponent: int = -7
    bias_bits: PositiveInt | None = None  # None: each layer's bias is as wide as its sum of products
    exponents: dict[str, int] = field(default_factory=dict)  # of each calibrated quantiser, by its name

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.tones, self.antennas, self.streams

    @property
    def lanes(self) -> int:
        return 2 * self.antennas * self.streams

    @property
    def code_bits(self) -> list[int]:
        """The width of each field over the air."""
        assert self.architecture
        return self.architecture.code_bits


def write_spec(spec: Spec, folder: Path) -> None:
    write_json(folder / "spec.json", asdict(spec))


def read_spec(folder: Path) -> Spec:
    """Of a model in either run format."""
    path = folder / "spec.json"
    with naming(path):
        try:
            stored = read_json(path)
            return Spec(**stored) if "architecture" in stored else _from_format_1(stored, folder)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise FpnetError(f"damaged, or from a newer fpnet ({place}: {fault['msg']})") from None
        except (ValueError, KeyError, TypeError) as error:
            raise FpnetError(f"damaged ({error})") from None


def _format_1_compact(bits: int, value_bits: int, turned: int) -> CompactArchitecture:
    values = (bits - 2 * turned) // value_bits
    decoder, head = Part((max(64, 2 * values),)), Part((128, 64))
    return CompactArchitecture((value_bits,) * values, 2 - value_bits, Part(), decoder, head, turned)


def _from_format_1(stored: dict[str, Any], folder: Path) -> Spec:
    """Format 1 left the architecture to constants, which are spelt out here, and kept exponents as arrays."""
    options = stored.pop("options")
    architecture: CompactArchitecture | PaperArchitecture
    if stored["preset"] == "compact":
        architecture = _format_1_compact(stored["bits"], **options)
    else:
        architecture = PaperArchitecture(stored["bits"] // 5)
    with np.load(folder / "weights.npz") as arrays:
        grids = {name.removesuffix(".exponent"): int(x) for name, x in arrays.items() if x.ndim == 0}
        largest_bias = max(np.abs(x).max() for name, x in arrays.items() if name.endswith(".bias"))
    exponents = {name: exponent for name, exponent in grids.items() if name not in ("port", "code")}
    # Biases had 24 bits. Where 22 hold them all, no loaded weights can take a logit past the score's offset.
    weights = [exponent for name, exponent in grids.items() if name.endswith(".weights")]
    activations = [exponent for name, exponent in grids.items() if not name.endswith(".weights")]
    bias_bits = 22 if largest_bias / 2.0 ** (min(weights) + min(activations)) < 2**21 - 1 else 24
    return Spec(**stored, architecture=architecture, bias_bits=bias_bits, exponents=exponents)
