"""A compiled pair of cores, STA and AP: their ports, operators and files. rtl/design.json stores it."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from fpnet.base.errors import FpnetError, naming
from fpnet.base.files import read_json, write_json
from fpnet.hw.boards import Board, board
from fpnet.hw.driver.ports import RESULT as RESULT
from fpnet.hw.driver.ports import Frames as Frames
from fpnet.hw.driver.ports import Model, Port, core_ports

CORES = ("sta", "ap")
DEFAULT_PREFIX = "fpnet"
_FORMAT = 2


@dataclass(frozen=True)
class Instance:
    """An operator in a core, with the streams that it reads and writes."""

    role: str  # the network that it serves, or "streams" if it only carries values between networks
    inputs: list[str]
    outputs: list[str]
    kind: str = ""  # its class, such as Matrix


@dataclass(frozen=True)
class Tap:
    """Where a layer's values pass in the hardware, so that a bench can compare them with the reference's."""

    layer: str
    tensor: str  # in the reference
    stream: str
    beats: int
    lanes: int
    bits: int
    signed: bool
    use: int = 0  # which of a frame's passes through a shared block
    uses: int = 1


@dataclass(frozen=True)
class Core:
    name: str
    module: str
    ports: tuple[Port, ...]  # the input, then the outputs
    sources: list[str]  # SystemVerilog files in the design's folder, in compile order
    memories: list[str]  # $readmemh files there, which the RTL opens by bare name
    cycles: int  # the cost model's latency
    interval: int  # and its cycles between frames, for which the FIFOs are sized
    estimate: dict[str, float] = field(default_factory=dict)  # lut, ff, dsp and bram36, with the shell's
    operators: dict[str, Instance] = field(default_factory=dict)
    taps: list[Tap] = field(default_factory=list)
    architecture: str = ""  # of a loadable core: 8 hex digits, which its weights files carry too

    @property
    def source(self) -> Port:
        return self.ports[0]

    @property
    def sinks(self) -> tuple[Port, ...]:
        return self.ports[1:]

    @property
    def has_result(self) -> bool:
        """A core with a result port has a threshold too."""
        return any(port.payload == "result" for port in self.sinks)

    @property
    def streams(self) -> list[str]:
        """Those between the operators."""
        return sorted({name for each in self.operators.values() for name in (*each.inputs, *each.outputs)})

    @property
    def weights_file(self) -> str:
        return f"{self.name}.weights"


@dataclass(frozen=True)
class Design:
    """The codeword holds two's-complement fields of `code_bits`, field 0 lowest, zero-padded to bytes."""

    folder: Path
    cores: dict[str, Core]
    code_bits: list[int]
    threshold: int
    model_digest: str  # identifies the integer model: 8 hex digits for the STA, then 8 for the AP
    digest: str  # what the registers show: the model's digest, unless the RTL was edited by hand
    board: Board
    clock_mhz: float
    prefix: str = DEFAULT_PREFIX

    @property
    def target(self) -> str:
        return self.board.name

    @property
    def ports(self) -> dict[str, Port]:
        """By payload. The codeword has two ports, and this is the AP's."""
        return {port.payload: port for core in self.cores.values() for port in core.ports}

    @property
    def source(self) -> Port:
        """The STA's input."""
        return self.cores["sta"].source

    @property
    def tones(self) -> int:
        return self.ports["bfm_out"].beats

    @property
    def lanes(self) -> int:
        return self.ports["bfm_out"].lanes

    @property
    def code_bytes(self) -> int:
        return self.ports["code"].lanes

    @property
    def has_result(self) -> bool:
        return "result" in self.ports

    @property
    def loadable(self) -> bool:
        return any(core.architecture for core in self.cores.values())

    @property
    def model(self) -> Model:
        """What the driver must know of it."""
        return Model(
            self.digest,
            self.tones,
            self.lanes,
            self.code_bytes,
            self.threshold,
            cycles={name: core.cycles for name, core in self.cores.items()},
            clock_mhz=self.clock_mhz,
            csi_lanes=self.source.lanes if self.source.payload == "csi_in" else 0,
            has_result=self.has_result,
            architectures={name: core.architecture for name, core in self.cores.items() if core.architecture},
        )

    def paths(self, names: Iterable[str]) -> list[Path]:
        return [self.folder / name for name in names]

    def prefixed(self, text: str) -> str:
        return prefixed(text, self.prefix)

    def pack_code(self, code: NDArray[np.integer]) -> NDArray[np.uint8]:
        """[frames, fields] to [frames, code_bytes]."""
        owner = np.repeat(np.arange(len(self.code_bits)), self.code_bits)
        bit = np.concatenate([np.arange(bits, dtype=np.int8) for bits in self.code_bits])
        return np.packbits(code[:, owner] >> bit & 1, axis=1, bitorder="little")

    def unpack_code(self, beats: NDArray[np.uint8]) -> NDArray[np.int64]:
        """[frames, code_bytes] to [frames, fields]."""
        place = np.concatenate([[*2 ** np.arange(bits - 1), -(2 ** (bits - 1))] for bits in self.code_bits])
        bits = np.unpackbits(beats, axis=1, count=len(place), bitorder="little")
        return np.add.reduceat(bits * place, np.cumsum([0, *self.code_bits[:-1]]), axis=1)

    def save(self) -> None:
        stored = {key: value for key, value in asdict(self).items() if key != "folder"}
        write_json(self.folder / "design.json", {"format": _FORMAT} | stored)

    @staticmethod
    def load(folder: Path) -> Design:
        with naming(path := folder / "design.json"):
            try:
                stored = read_json(path)
                if "format" not in stored:
                    stored = _from_format_1(stored)
                elif stored["format"] != _FORMAT:
                    raise FpnetError(
                        f"Its format is {stored['format']}, and this fpnet reads 1 and {_FORMAT}."
                    )
                design = TypeAdapter(Design).validate_python(stored | {"folder": folder})
                _check_whole(design)
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else repr(error)
                raise FpnetError(f"It is cut short or damaged ({cause}). Compile the run again.") from None
        return design


def codeword_bytes(code_bits: Iterable[int]) -> int:
    return (sum(code_bits) + 7) // 8


def prefixed(text: str, prefix: str) -> str:
    """RTL or a file's name, with the user's prefix on every module, package and memory file."""
    return re.sub(rf"\b{DEFAULT_PREFIX}_", f"{prefix}_", text)


def check_prefix(prefix: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", prefix) or len(prefix) > 32:
        raise FpnetError(
            f"The prefix {prefix!r} cannot start a Verilog name. It takes up to 32 ASCII letters and digits, "
            "a letter first, with single underscores between them."
        )


def _check_whole(design: Design) -> None:
    if tuple(design.cores) != CORES or design.code_bytes != codeword_bytes(design.code_bits):
        raise ValueError("its cores and its codeword do not agree")
    if not re.fullmatch("[0-9a-f]{32}", design.model_digest + design.digest):
        raise ValueError("a digest is not 16 hex digits")
    for name in (name for core in design.cores.values() for name in (*core.sources, *core.memories)):
        if not re.fullmatch(r"\w+\.\w+", name):
            raise ValueError(f"{name} is no file of the folder")


def _from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew one shape of ports and one clock, and an operator's name began with its network's."""
    ports = core_ports(old["tones"], old["lanes"], codeword_bytes(old["code_bits"]))

    def instance(name: str, inputs: list[str], outputs: list[str]) -> Instance:
        carrier = name in ("bfm_fork", "code_fork", "result")
        return Instance("streams" if carrier else name.partition("_")[0], inputs, outputs)

    cores = {
        name: {
            "name": name,
            "module": f"fpnet_{name}",
            "ports": ports[name],
            **{key: old[key][name] for key in ("sources", "memories", "cycles")},
            "interval": old["interval"],
            "operators": {key: instance(key, *wiring) for key, wiring in old["operators"][name].items()},
            "taps": [tap | {"use": tap["turn"], "uses": tap["turns"]} for tap in old["taps"][name]],
        }
        for name in CORES
    }
    added = {"model_digest": old["digest"], "board": board(old["target"]), "clock_mhz": 220}
    return old | added | {"cores": cores}
