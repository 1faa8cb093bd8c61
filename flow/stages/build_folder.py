"""The stage that writes the folder from which bitstreams are built."""

from pathlib import Path

from fpnet.flow.deployed import Model
from fpnet.flow.run.folder import Outcome, Run
from fpnet.flow.stages.vectors import expected
from fpnet.hw.design import Design
from fpnet.hw.vivado import folder as vivado_folder
from fpnet.model.lanes import LANE_EXPONENT

_GOLDEN_FRAMES = 32


def make(run: Run, folder: Path) -> Outcome:
    design, trained = Design.load(run.path / "rtl"), run.record("train")
    assert trained
    data = run.settings.data
    origin = {
        "preset": run.settings.preset,
        "data": Path(data).name if data else "simulated office",
        "data_digest": trained.inputs.get("captures"),
        "zones": Model.of(run).zones,
        "input_scale": 2.0**LANE_EXPONENT,
    }
    golden = expected(run, design, _GOLDEN_FRAMES, outside=False)  # a new --outside must cost no bitstream
    vivado_folder.write_project(design, golden, origin, folder)
    return Outcome()
