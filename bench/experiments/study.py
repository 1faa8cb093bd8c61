"""The data of one sweep, and the jobs that its experiments share."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from fpnet.base.errors import FpnetError
from fpnet.bench.experiments import classical, scoring, training
from fpnet.bench.experiments.data import SEED, Data, Frames, hold_out, split_data, split_outside
from fpnet.bench.experiments.jobs import Job, Runner
from fpnet.bench.experiments.results import Beams, Classified, Quality, Trained
from fpnet.bench.experiments.schedules import BITS, Schedule
from fpnet.model.paper.recipe import ALPHA
from fpnet.wifi.angles import MULTI_USER, SINGLE_USER
from fpnet.wifi.bfm import Bfms
from fpnet.wifi.channel import Channel, Shape
from fpnet.wifi.classical import Codec
from fpnet.wifi.dataset import Dataset, load_captures, load_dataset
from fpnet.wifi.office import simulate_office
from fpnet.wifi.selection import DEFAULT_SELECTION, Selection
from fpnet.wifi.splits import default_split

JOINT_METHODS = ("compact", "FPNet")  # those with a head of their own
CLASSICAL_METHODS = ("KLT", "Aligned KLT", "Few tones")

CodecJob = Job[Trained | Codec]

_MOVING_PEOPLE = 4
_FEWEST_OUTSIDE = 10
_STANDARD = {  # codebook, groupings
    "Type 0": (MULTI_USER[0], (1, 2, 4)),
    "Type 1": (MULTI_USER[1], (1, 2, 4)),
    "Single-user (2,4)": (SINGLE_USER[0], (1, 4)),
    "Single-user (4,6)": (SINGLE_USER[1], (1, 4)),
}


@dataclass(frozen=True)
class Study:
    """Each set of frames is read when it is first asked for. Without `folder`, all are simulated."""

    runner: Runner
    schedule: Schedule
    folder: Path | None = None
    outside_folder: Path | None = None
    later_folder: Path | None = None
    split: str | None = None
    run_folder: Path | None = None
    selection: Selection = DEFAULT_SELECTION
    simulated_zones: int = 20

    @property
    def source(self) -> str:
        name = f"{self.folder.resolve().name} (real)" if self.folder else "the simulated office"
        return f"{name}, {self.data.split} split"

    @cached_property
    def data(self) -> Data:
        return self._split(self._dataset)

    @cached_property
    def inside_and_outside(self) -> tuple[Data, Data]:
        if not self.folder:
            return self.data, split_outside(self._office[1])
        if not self.outside_folder:
            return hold_out(self.data)
        v = load_captures(self.outside_folder, self.selection, self._like, apart_from=self._dataset).v
        if len(v) < _FEWEST_OUTSIDE:
            raise FpnetError(
                f"{self.outside_folder}: {len(v)} frames; splitting them needs {_FEWEST_OUTSIDE}"
            )
        return self.data, split_outside(v)

    @cached_property
    def later(self) -> Data:
        """The same zones in a changed room."""
        if not self.later_folder:
            return self._split(self._simulate(_MOVING_PEOPLE)[0])
        dataset = load_dataset(self.later_folder, self.selection, self._like)
        if odd := set(dataset.zones) ^ set(self.data.zones):
            raise FpnetError(f"{self.later_folder}: its zones differ from {self.folder}'s in '{min(odd)}'")
        return self._split(dataset)

    def simulated(self, zones: int) -> Study:
        return replace(self, folder=None, outside_folder=None, later_folder=None, simulated_zones=zones)

    def model(self, method: str, data: Data, bits: int = BITS, alpha: int = ALPHA) -> Job[Trained]:
        label, budget = f"{method}, {bits} bits", self.schedule.budget
        if method == "compact":
            return Job(label, training.compact, (data, bits, budget.trainer))
        if method == "FPNet":
            return Job(f"{label}, alpha {alpha}", training.fpnet, (data, bits, alpha, budget))
        return Job(label, training.autoencoder, (method, data, bits, budget))

    def codecs(self) -> list[tuple[str, CodecJob]]:
        """Every method of Table III, and those it leaves out."""
        data, sweep = self.data, self.schedule.bits
        codecs: list[tuple[str, CodecJob]] = [
            (name, self.model(name, data, bits)) for name in (*JOINT_METHODS, "S-FPNet") for bits in sweep
        ]
        codecs.append(("EFNet", self.model("EFNet", data)))
        codecs += [(name, classical_codec(name, data, bits)) for name in CLASSICAL_METHODS for bits in sweep]
        for stem, (codebook, groupings) in _STANDARD.items():
            for grouping in groupings:
                name = stem if grouping == 1 else f"{stem}, grouping {grouping}"
                codecs.append((name, Job(name, classical.grouped, (data, codebook, grouping))))
        return codecs

    def beams(self, codec: CodecJob) -> Job[Beams]:
        return Job(f"beams of {codec.label}", scoring.beams, (codec, self.data.test))

    def lenet(self, codec: CodecJob | None) -> Job[Classified]:
        label = f"LeNet after {codec.label}" if codec else "LeNet"
        return Job(label, scoring.lenet, (codec, self.data, self.schedule.budget.trainer))

    @cached_property
    def _dataset(self) -> Dataset:
        if not self.folder:
            return self._office[0]
        dataset = load_dataset(self.folder, self.selection, without=self.outside_folder)
        if not dataset.zones:
            raise FpnetError(f"{self.folder}: the experiments need a sub-folder of captures for each zone")
        return dataset

    @property
    def _like(self) -> Channel | Shape:
        return self._dataset.channel or self.data.shape

    @cached_property
    def _office(self) -> tuple[Dataset, Bfms]:
        return self._simulate(moving_people=0)

    def _simulate(self, moving_people: int) -> tuple[Dataset, Bfms]:
        # The room holds as many frames however it is divided, as when the paper merges and halves its zones.
        frames = self.schedule.frames_per_zone * Study.simulated_zones // self.simulated_zones
        return simulate_office(
            SEED,
            zones=self.simulated_zones,
            frames_per_zone=frames,
            streams=self.selection.streams,
            moving_people=moving_people,
        )

    def _split(self, dataset: Dataset) -> Data:
        return split_data(dataset, self.split or default_split(dataset))


def classical_codec(method: str, data: Data, bits: int) -> Job[Codec]:
    label = f"{method}, {bits} bits"
    if method == "Few tones":
        return Job(label, classical.few_tones, (data, bits))
    return Job(label, classical.klt, (data, bits, method == "Aligned KLT"))


def quality(model: CodecJob, frames: Frames) -> Job[Quality]:
    return Job(f"quality of {model.label}", scoring.quality, (model, frames))
