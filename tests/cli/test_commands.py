"""The commands that build a run, and make."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from fpnet.cli import tables
from fpnet.cli.main import app
from fpnet.flow import api
from fpnet.hw.boards import board
from tests.flow.support import FPNET, call, fpnet, refused, succeeded

ROOT = Path(__file__).parents[2]


def make(*arguments, **exported):
    """Without set-up, and without what an outer make was given."""
    environment = {
        name: os.environ[name] for name in ("PATH", "XDG_CACHE_HOME", "PYTHONPATH") if name in os.environ
    }
    programs = shlex.quote(str(FPNET.parent))
    return call(
        "make", "--old-file=setup", f"BIN={programs}", *arguments, cwd=ROOT, env=environment | exported
    )


def imported(*arguments):
    done = call(sys.executable, "-X", "importtime", FPNET, *arguments)
    assert done.returncode == 0
    return set(re.findall(r"^import time:.*\| +(\w+)$", done.stderr, re.MULTILINE))


def row(text, name):
    return re.search(rf"^{name}  +(.*)$", text, re.MULTILINE)[1].split()


def test_help_loads_nothing_heavy():
    assert imported("--help") & {"typer", "numpy", "rich"} == {"typer"}


def test_a_current_run_and_predict_load_no_torch(project):
    for arguments in (["run", "--out", project.run], ["predict", project.run, project.capture]):
        assert imported(*arguments) & {"numpy", "torch", "finn", "qonnx", "cocotb", "scipy"} == {"numpy"}


def test_the_manual_names_every_command_and_option():
    manual = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    for name, command in get_command(app).commands.items():
        options = [option for parameter in command.params for option in parameter.opts if option[:2] == "--"]
        assert [word for word in (name, *options) if word not in manual] == []


def test_make_passes_any_path_and_ends_with_the_figures(project):
    before, report = project.written(), project.report()
    text = succeeded(make(f"RUN={project.run}", f"DATA={project.data}", f"OUTSIDE={project.outside}"))
    assert project.redone(before) == set()
    assert row(text, "This model")[1] == f"{report['quality']['sgcs']:.4f}"
    assert row(text, "SGCS") == [
        f"{own['sgcs']:.4f}" for own in (report["quality"], report["quality"]["float"])
    ]
    total = report["latency"]["total_cycles"]
    assert row(text, "Total") == [str(total), f"{total / 220:.3f}"]
    assert text.endswith("32 frames, 0 mismatches\n")


def test_make_bitstream_without_vivado_writes_the_folder_and_fails(project):
    before = project.written()
    done = make("bitstream", f"RUN={project.run}", "VIVADO=no-such-vivado -nolog")
    assert done.returncode and "Traceback" not in done.stderr
    assert f"{project.run / 'vivado'}\n" in done.stderr and "-source build.tcl" in done.stderr
    assert project.redone(before) == {"vivado"} and (project.run / "vivado/build.tcl").is_file()


@pytest.mark.parametrize("command", ["export", "compile", "verify", "latency", "synth", "bitstream"])
def test_a_command_on_no_run_says_so(tmp_path, command):
    assert "not a run folder" in refused(fpnet(command, tmp_path / "run"))
    assert not list(tmp_path.iterdir())


def test_train_and_adapt_show_their_quality(project, tmp_path):
    assert row(succeeded(fpnet("train", "--out", project.run)), "Feedback bits") == ["40"]
    text = succeeded(fpnet("adapt", project.run, "--data", project.data, "--out", tmp_path / "new"))
    assert "adapted to zones" in text and "unadapted" in text
    assert row(text, "SGCS")[1] == f"{project.report()['quality']['sgcs']:.4f}"
    assert "compile" in api.build(tmp_path / "new", "compile")


def test_the_timeline_spans_each_cores_latency(project):
    text, latency = succeeded(fpnet("latency", project.run)), project.report()["latency"]
    for core, spans in latency["timeline"].items():
        assert max(last for _, last in spans.values()) + 1 == latency[f"{core}_cycles"]
        for name, (first, last) in spans.items():
            assert row(text, name)[:2] == [str(first), str(last)]


def test_a_long_timeline_is_drawn_to_scale(small, capsys):
    report = small.report()
    report["latency"]["timeline"]["ap"] = {"a": [0, 399], "b": [40, 79], "c": [1000, 1999]}
    report["latency"]["roles"]["ap"] = {"a": "decoder", "b": "head", "c": "decoder"}
    tables.show("latency", small.run, report)
    title, *rows = capsys.readouterr().out.partition("AP timeline")[2].splitlines()[:4]
    assert title.endswith("█ is 40 cycles")
    assert [line.split()[-1] for line in rows] == ["█" * 10, "·" * 25 + "█" * 25, "·█"]


def test_resources_are_shown_against_the_board(small, capsys):
    sizes = {"lut": board("zcu102").lut // 4, "ff": 1234, "dsp": 0, "bram36": 4.5}
    own = sizes | {"networks": {"head": sizes}, "deepest_path": {"levels": 5, "start": "a", "end": "b"}}
    tables.show("synth", small.run, small.report() | {"resources": {"sta": own, "ap": own}})
    text = capsys.readouterr().out
    assert row(text, "head") == ["68,520", "1,234", "0", "4.5"]
    assert row(text, "Share of the chip") == ["25%", "0%", "0%", "0%"]
    assert "5 logic levels, from a to b" in text


def test_make_takes_variables_from_its_command_line_only():
    exported = {"SEED": "42", "DATA": "elsewhere", "RUN": "other"}
    done = make("--dry-run", "--print-data-base", "BITS=80", **exported)
    assert re.search(r"^\S+ run (.*)--until", succeeded(done), re.MULTILINE)[1].split() == [
        '--out="$RUN"',
        '--bits="$BITS"',
    ]
    assert "\nRUN := runs/default\n" in done.stdout
    for typo in ("TARGETS", "data"):
        done = make("--dry-run", f"{typo}=x")
        assert done.returncode and f"Unknown variable {typo}" in done.stderr


def test_make_regress_takes_the_rtl_as_it_stands():
    assert re.findall(r"--until (\w+)", succeeded(make("--dry-run", "regress"))) == ["export"]
