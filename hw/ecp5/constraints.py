"""The pins of the self-test, as nextpnr takes them."""

from pathlib import Path

from fpnet.base.templates import render
from fpnet.hw.boards import Pins

CONSTRAINTS = "selftest.lpf"


def write_constraints(pins: Pins, folder: Path) -> None:
    template = Path(__file__).with_name("templates") / f"{CONSTRAINTS}.j2"
    (folder / CONSTRAINTS).write_text(render(template, pins=pins))
