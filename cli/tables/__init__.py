"""A run's report as the text that ends each command."""

from collections.abc import Callable
from pathlib import Path

from fpnet.cli.tables import hardware, quality
from fpnet.flow.run.folder import Report, Run

_CHECKS = [hardware.verified, hardware.shell, hardware.reloaded]
_SECTIONS: dict[str, list[Callable[[Run, Report], str]]] = {
    "train": [quality.quality],
    "export": [quality.quality, quality.codecs],
    "compile": [hardware.compiled],
    "sweep": [hardware.sweep],
    "finn": [hardware.finn],
    "verify": [quality.quality, quality.codecs, hardware.latency, hardware.verified, hardware.reloaded],
    "latency": [hardware.timelines, hardware.latency, *_CHECKS],
    "synth": [hardware.resources],
    "folder": [*_CHECKS, hardware.build_folder],
    "bitstream": [*_CHECKS, hardware.bitstreams],
}


def show(goal: str, folder: Path, report: Report) -> None:
    run = Run.open(folder)
    for section in (quality.heading, *_SECTIONS[goal]):
        if text := section(run, report):
            print(f"\n{text}")
