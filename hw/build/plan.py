"""What a build folder is to make. build.json stores it."""

from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from fpnet.base.errors import FpnetError, naming
from fpnet.base.files import write_json
from fpnet.hw.boards import Board

PLAN = "build.json"
SELFTEST = "selftest"


@dataclass(frozen=True)
class Bitstream:
    """One design to build. Its files are named from the build folder."""

    top: str
    sources: list[str]  # in compile order
    memories: list[str]
    dsp: int  # as the compiler counts them
    clock_mhz: float


@dataclass(frozen=True)
class BuildPlan:
    board: Board
    bitstreams: dict[str, Bitstream]  # "selftest", and "sta" and "ap" if the board has a processor
    no_selftest: str = ""  # why there is none, if so

    @property
    def tool(self) -> str:
        return "nextpnr" if self.board.family == "ecp5" else "vivado"

    def save(self, folder: Path) -> None:
        write_json(folder / PLAN, asdict(self))

    @staticmethod
    def load(folder: Path) -> BuildPlan:
        with naming(path := folder / PLAN):
            try:
                return TypeAdapter(BuildPlan).validate_json(path.read_bytes())
            except ValidationError:
                raise FpnetError("It is cut short or damaged. Write the build folder again.") from None
