"""The `fpnet` command. Each command imports what it needs when it runs, so that --help is instant."""

import io
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any

import typer

from fpnet.base.errors import FpnetError
from fpnet.cli import options as o

_INTERRUPTED = 128 + signal.SIGINT

app = typer.Typer(
    help="From Wi-Fi captures to bit-exact FPGA RTL.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
bench = typer.Typer(help="Measure fpnet against other tools and the paper.", no_args_is_help=True)
app.add_typer(bench, name="bench")


def _given(context: typer.Context, *but: str) -> dict[str, Any]:
    """A command's parameters have the names of the API's."""
    return {name: value for name, value in context.params.items() if value is not None and name not in but}


def _run(context: typer.Context, out: Path, until: str) -> None:
    from fpnet.cli.tables import show
    from fpnet.flow import api

    show(until, out, api.run(until=until, **_given(context, "until")))


def _build(context: typer.Context, folder: Path, goal: str) -> None:
    from fpnet.cli.tables import show
    from fpnet.flow import api

    show(goal, folder, api.build(goal=goal, **_given(context, "folder_only")))


@app.command()
def run(
    context: typer.Context,
    out: o.Out,
    data: o.Data = None,
    outside: o.Outside = None,
    channel: o.Channel = None,
    preset: o.Preset = None,
    network: o.Network = None,
    input: o.Input = None,
    split: o.Split = None,
    bits: o.Bits = None,
    seed: o.Seed = None,
    schedule: o.Schedule = None,
    streams: o.Streams = None,
    beamformer: o.Beamformer = None,
    station: o.Station = None,
    shape: o.Shape = None,
    axes: o.Axes = None,
    mix_channels: o.MixChannels = None,
    target: o.Target = None,
    deadline: o.Deadline = None,
    budget: o.Budget = None,
    clock: o.Clock = None,
    weights: o.Weights = None,
    prefix: o.Prefix = None,
    frames: o.Frames = None,
    vivado: o.Vivado = None,
    until: o.Until = "verify",
) -> None:
    """Train, export, compile and verify; skip what is current."""
    _run(context, out, until)


@app.command()
def train(
    context: typer.Context,
    out: o.Out,
    data: o.Data = None,
    outside: o.Outside = None,
    channel: o.Channel = None,
    preset: o.Preset = None,
    network: o.Network = None,
    input: o.Input = None,
    split: o.Split = None,
    bits: o.Bits = None,
    seed: o.Seed = None,
    schedule: o.Schedule = None,
    streams: o.Streams = None,
    beamformer: o.Beamformer = None,
    station: o.Station = None,
    shape: o.Shape = None,
    axes: o.Axes = None,
    mix_channels: o.MixChannels = None,
    again: o.Again = False,
) -> None:
    """Train the quantised model, or resume its training."""
    _run(context, out, "train")


@app.command()
def export(context: typer.Context, folder: o.RunFolder) -> None:
    """Write QONNX and the integer ONNX; measure quality."""
    _build(context, folder, "export")


@app.command("compile")
def compile_rtl(
    context: typer.Context,
    folder: o.RunFolder,
    target: o.Target = None,
    deadline: o.Deadline = None,
    budget: o.Budget = None,
    clock: o.Clock = None,
    weights: o.Weights = None,
    prefix: o.Prefix = None,
) -> None:
    """Write SystemVerilog for the STA and the AP."""
    _build(context, folder, "compile")


@app.command()
def sweep(
    context: typer.Context,
    folder: o.RunFolder,
    target: o.Target = None,
    clock: o.Clock = None,
    weights: o.Weights = None,
) -> None:
    """Show each core's area against its latency."""
    _build(context, folder, "sweep")


@app.command()
def finn(
    context: typer.Context,
    folder: o.RunFolder,
    target: o.Target = None,
    deadline: o.Deadline = None,
    clock: o.Clock = None,
) -> None:
    """Write a project for stock FINN."""
    _build(context, folder, "finn")


@app.command()
def verify(context: typer.Context, folder: o.RunFolder, frames: o.Frames = None) -> None:
    """Simulate the RTL against ONNX Runtime, bit for bit."""
    _build(context, folder, "verify")


@app.command()
def latency(context: typer.Context, folder: o.RunFolder) -> None:
    """Show the simulated latency, whole and by layer."""
    _build(context, folder, "latency")


@app.command()
def synth(
    context: typer.Context,
    folder: o.RunFolder,
    target: o.Target = None,
    deadline: o.Deadline = None,
    budget: o.Budget = None,
    clock: o.Clock = None,
    weights: o.Weights = None,
    prefix: o.Prefix = None,
) -> None:
    """Count resources and logic depth with Yosys."""
    _build(context, folder, "synth")


@app.command()
def bitstream(
    context: typer.Context,
    folder: o.RunFolder,
    target: o.Target = None,
    deadline: o.Deadline = None,
    budget: o.Budget = None,
    clock: o.Clock = None,
    weights: o.Weights = None,
    prefix: o.Prefix = None,
    vivado: o.Vivado = None,
    folder_only: o.FolderOnly = False,
) -> None:
    """Build the bitstreams, with Vivado or nextpnr."""
    _build(context, folder, "folder" if folder_only else "bitstream")


@app.command()
def program(folder: o.RunFolder, vivado: o.Vivado = None) -> None:
    """Load the self-test design into a board, over JTAG."""
    from fpnet.flow import api

    api.program(folder, vivado)


@app.command()
def board(folder: o.RunFolder, port: o.Port, load: o.Load = False) -> None:
    """Read a board's verdict, digest and measured latency; load weights."""
    from fpnet.flow import api

    assert port
    print("\n".join(api.ask_board(folder, port, load).lines()))


@app.command()
def compare(
    base: o.BaseFolder, folder: o.RunFolder, margins: o.Margins = None, junit: o.Junit = None
) -> None:
    """Set two runs side by side; fail if the second is worse."""
    from fpnet.cli.tables.checks import show_comparison
    from fpnet.flow import api
    from fpnet.flow.comparison import parse_margins

    comparison = api.compare(base, folder, parse_margins(margins or []), junit)
    show_comparison(comparison)
    if not comparison.passed:
        raise FpnetError(f"{folder} is worse than {base}.")


@app.command()
def regress(
    context: typer.Context,
    folder: o.RunFolder,
    frames: o.RegressFrames = None,
    seed: o.RegressSeed = None,
    only: o.Only = None,
    golden: o.Golden = None,
    save_golden: o.SaveGolden = None,
) -> None:
    """Run the long bit-exact regression; write JUnit XML."""
    from fpnet.cli.tables.checks import show_regression
    from fpnet.flow.regress import regress

    result = regress(**_given(context))
    show_regression(result)
    if not result.passed:
        raise FpnetError("The regression failed.")


@app.command()
def report(folder: o.RunFolder) -> None:
    """Write the run's report as one HTML page."""
    from fpnet.flow import api

    print(api.report(folder))


@app.command()
def adapt(
    context: typer.Context,
    folder: o.RunFolder,
    data: o.NewData,
    out: o.NewOut,
    samples: o.Samples = None,
    freeze_encoder: o.FreezeEncoder = False,
    outside: o.Outside = None,
    split: o.Split = None,
    seed: o.Seed = None,
    station: o.Station = None,
    shape: o.Shape = None,
    axes: o.Axes = None,
) -> None:
    """Fine-tune a run's model on new captures, as a new run."""
    from fpnet.cli.tables import show
    from fpnet.flow import api

    show("export", out, api.adapt(**_given(context)))


@app.command()
def inspect(
    context: typer.Context,
    path: o.Captures,
    as_json: o.AsJson = False,
    streams: o.Streams = None,
    beamformer: o.Beamformer = None,
    station: o.Station = None,
    shape: o.Shape = None,
    axes: o.Axes = None,
    mix_channels: o.MixChannels = None,
) -> None:
    """Say what a capture or a data set holds."""
    from fpnet.flow import api
    from fpnet.wifi.describe import render

    description = api.inspect(**_given(context, "as_json"))
    print(json.dumps(description, indent=2) if as_json else render(description))


@app.command()
def convert(
    context: typer.Context,
    capture: o.Capture,
    out: o.Converted,
    streams: o.Streams = None,
    beamformer: o.Beamformer = None,
    station: o.Station = None,
    shape: o.Shape = None,
    axes: o.Axes = None,
) -> None:
    """Write a capture's BFMs."""
    from fpnet.flow import api

    frames, tones, antennas, columns = api.convert(**_given(context)).v.shape
    print(f"{out}: {frames:,} BFM(s) of {tones}x{antennas}x{columns} (tones x antennas x streams)")


@app.command()
def predict(
    context: typer.Context,
    folder: o.RunFolder,
    capture: o.Capture,
    engine: o.Engine = "onnx",
    save: o.Save = None,
    station: o.Station = None,
    shape: o.Shape = None,
    axes: o.Axes = None,
    port: o.Port = None,
) -> None:
    """Print each frame's zone, anomaly score and flag as CSV."""
    from fpnet.flow import api

    if save:  # the file is written even if the reader of stdout leaves early
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    for index, batch in enumerate(api.predict_batches(**_given(context))):
        try:
            batch.write_csv(sys.stdout, header=index == 0)
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@bench.command()
def peers(folder: o.RunFolder, alkaid: o.Alkaid = True) -> None:
    """Measure stock FINN and alkaid on the run's weights."""
    from fpnet.bench.peers import compare, render

    print(render(compare(folder, with_alkaid=alkaid)))


@bench.command()
def experiments(
    context: typer.Context,
    out: o.Results,
    names: o.Experiments = None,
    data: o.Data = None,
    outside: o.Outside = None,
    later: o.Later = None,
    split: o.Split = None,
    schedule: o.ExperimentSchedule = None,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
    run_folder: o.MeasuredRun = None,
) -> None:
    """Rerun the paper's evaluation, with compact beside it."""
    from fpnet.bench.experiments import run

    options = _given(context)
    for name in options.keys() & {"out", "data", "outside", "later", "run_folder"}:
        options[name] = Path(options[name])  # the context holds them as they were typed
    print(run(**options))


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly in `fpnet predict ... | head`
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # zones may have any name
    try:
        try:
            app()
        finally:
            sys.stdout.flush()  # here, where a full disk gets its message
    except FpnetError as error:
        sys.exit(f"fpnet: {error}")
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        sys.exit(f"fpnet: {place}{error.strerror or error}")
    except MemoryError:
        sys.exit("fpnet: out of memory. Use fewer or smaller captures, or a machine with more memory.")
    except SystemExit as ending:
        if ending.code == _INTERRUPTED:
            print("\nfpnet: interrupted. Nothing finished is lost; run it again to go on.", file=sys.stderr)
        raise
