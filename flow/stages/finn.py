"""The stage that writes a project for stock FINN."""

from pathlib import Path

from fpnet.flow.run.folder import Outcome, Run
from fpnet.flow.stages.vectors import stimulus
from fpnet.hls_export.finn import project
from fpnet.hls_export.request import parse_deadline

_FRAMES = 8


def make(run: Run, folder: Path) -> Outcome:
    board, sizing = run.settings.board(), run.settings.sizing()
    deadlines = {core: int(time * sizing.clock_mhz) for core, time in parse_deadline(sizing.deadline).items()}
    target = project.Target(board.name, board.part, sizing.clock_mhz, board.budget["dsp"], deadlines)
    summaries = project.write(run.path / "export", folder, stimulus(run, _FRAMES, outside=False), target)
    return Outcome({"finn": {"summary": project.lines(summaries)}})
