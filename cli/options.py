"""The arguments and options that commands share. None stands for one that was left out."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run folder.")]
Capture = Annotated[Path, Argument(metavar="CAPTURE", help="A capture of any format.")]
Captures = Annotated[Path, Argument(metavar="PATH", help="A capture, or a folder of them.")]
Converted = Annotated[Path, Argument(metavar="OUT.npz", help="Gets v[frames, tones, antennas, streams].")]

Out = Annotated[Path, Option(metavar="RUN", help="The run folder. A setting left out keeps the run's own.")]
Data = Annotated[
    str | None,
    Option(metavar="DIR", help="Captures, a sub-folder for each zone. Default: none, a simulated office."),
]
Outside = Annotated[
    str | None,
    Option(metavar="DIR", help="Captures from outside all zones, to score anomaly detection. Default: none."),
]
Channel = Annotated[str | None, Option(help="A channel model for --shape: wide, tgn-b or tgn-d.")]
Network = Annotated[str | None, Option(metavar="FILE.toml", help="Layer widths and bit widths.")]
Preset = Annotated[str | None, Option(help="compact (default) or paper.")]
Input = Annotated[str | None, Option(help="What the STA's port takes: bfm (default) or csi.")]
Split = Annotated[str | None, Option(help="recording (default, if each zone has five), time or random.")]
Bits = Annotated[int | None, Option(help="The most feedback bits, 40 to 2,048. Default: 100.")]
Seed = Annotated[int | None, Option(help="Default: 0.")]
Schedule = Annotated[str | None, Option(help="default, paper (its published epochs) or quick (a trial).")]

Again = Annotated[bool, Option("--again", help="Train anew although nothing has changed.")]

Streams = Annotated[int | None, Option(help="BFM columns, 1 (default) or 2.")]
Beamformer = Annotated[str | None, Option(help="The side of CSI that beamforms: auto (default), rx or tx.")]
Station = Annotated[str | None, Option(metavar="MAC", help="The sender to take frames from.")]
Shape = Annotated[str | None, Option(help="The shape to take, as inspect lists it, or to simulate.")]
Axes = Annotated[str | None, Option(help="An array's axes, such as frames,rx,tx,tones,re-im.")]
MixChannels = Annotated[bool | None, Option(help="Whether to take captures of unlike channels together.")]

Target = Annotated[str | None, Option(help="zcu102 (default), zcu104, ulx3s, or a board file.")]
Deadline = Annotated[str | None, Option(help="The smallest cores this fast: 16us, or sta=2us,ap=16us.")]
Budget = Annotated[str | None, Option(help="The most that a core may use: lut=3000,dsp=16, or sta.lut=3000.")]
Clock = Annotated[str | None, Option(metavar="MHZ", help="Default: the board's.")]
Weights = Annotated[str | None, Option(help="fixed (default), or loadable into a running core.")]
Prefix = Annotated[str | None, Option(help="Of every module, package and memory file. Default: fpnet.")]
FolderOnly = Annotated[bool, Option("--folder-only", help="Write the build folder, and run no tool on it.")]
Port = Annotated[str | None, Option(metavar="DEVICE", help="The board's serial port, such as /dev/ttyUSB0.")]
Load = Annotated[bool, Option("--load", help="First load the run's weights.")]
Frames = Annotated[int | None, Option(help="Frames to verify. Default: 128 to 2,048, by the latency.")]
Vivado = Annotated[str | None, Option(envvar="VIVADO", help="The command that starts Vivado.")]
Until = Annotated[
    str, Option(help="train, export, compile, sweep, finn, verify, latency, synth, folder or bitstream.")
]

RegressFrames = Annotated[int | None, Option(help="Frames a core. Default: 100,000, or fewer if slow.")]
RegressSeed = Annotated[int | None, Option(help="Default: a new one each time.")]
Only = Annotated[list[str] | None, Option(metavar="CASE", help="Run this case alone. May be repeated.")]
Golden = Annotated[Path | None, Option(metavar="DIR", help="Also check the vectors saved in this folder.")]
SaveGolden = Annotated[Path | None, Option(metavar="DIR", help="Save golden vectors in this new folder.")]

NewData = Annotated[str, Option(metavar="DIR", help="New captures, a sub-folder for each zone.")]
NewOut = Annotated[Path, Option(metavar="RUN2", help="The folder for the adapted run.")]
Samples = Annotated[int | None, Option(help="How many training frames to use. Default: all.")]
FreezeEncoder = Annotated[bool, Option("--freeze-encoder", help="Keep the stations' codewords as they are.")]

Alkaid = Annotated[bool, Option(help="Whether to measure alkaid too, which takes most of the time.")]
Results = Annotated[Path, Option(metavar="DIR", help="The folder for JSON, plots and cached jobs.")]
Experiments = Annotated[list[str] | None, Argument(metavar="[NAME]...", help="Default: all of them.")]
Later = Annotated[str | None, Option(metavar="DIR", help="The same zones at a later time, for drift.")]
ExperimentSchedule = Annotated[str | None, Option(help="default, short, full, paper or quick.")]
Jobs = Annotated[int | None, Option(help="Jobs at a time. Default: one a core.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run the jobs.")]
MeasuredRun = Annotated[Path | None, Option("--run", metavar="RUN", help="A verified run, for its latency.")]

BaseFolder = Annotated[Path, Argument(metavar="BASE", help="The run to measure against.")]
Margins = Annotated[
    list[str] | None,
    Option(
        "--margin",
        metavar="NAME=VALUE",
        help="How much worse it may be: sgcs=0.002, area=10%. May be repeated.",
    ),
]
Junit = Annotated[Path | None, Option(metavar="FILE.xml", help="Also write JUnit XML.")]

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Engine = Annotated[str, Option(help="onnx, rtl (simulated) or board.")]
Save = Annotated[Path | None, Option(metavar="OUT.npz", help="Also save codewords and rebuilt BFMs.")]
