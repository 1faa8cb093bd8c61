"""The stage that writes the folder from which bitstreams are built."""

from pathlib import Path

from fpnet.flow.deployed import Trained
from fpnet.flow.run.folder import Outcome, Run
from fpnet.flow.stages.vectors import expected, stimulus
from fpnet.hw.build import folder as build_folder
from fpnet.hw.design import Design

_GOLDEN_FRAMES = 32


def make(run: Run, folder: Path) -> Outcome:
    design, record = Design.load(run.path / "rtl"), run.record("train")
    assert record
    settings, trained = run.settings, Trained.read(run.path / "train")
    origin = {
        "preset": settings.preset,
        "data": Path(settings.data).name if settings.data else f"simulated {settings.channel or 'office'}",
        "data_digest": record.inputs.get("captures"),
        "zones": trained.zones,
        "input_scale": 2.0**trained.spec.lane_exponent,
    }
    if edited := run.altered("rtl"):
        origin["edited"] = [path.name for path in edited]
    frames = stimulus(run, _GOLDEN_FRAMES, outside=False)  # a new --outside must cost no bitstream
    build_folder.write(design, expected(design, run.path / "export", frames), origin, folder)
    return Outcome()
