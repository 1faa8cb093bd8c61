"""The command line of a build folder's driver.py."""

import argparse
import sys
import zipfile
from pathlib import Path

import numpy as np

from .accelerator import self_test
from .folder import read_golden, read_model
from .overlay import load, run_frames
from .ports import DriverError
from .registers import IDS


def _test_bitstreams(folder: Path) -> None:
    golden = read_golden(folder)
    for core in IDS:
        with load(folder, core) as accelerator:
            self_test(accelerator, golden)
            cycles = accelerator.latency()
        latency = f"{cycles} cycles, {cycles / accelerator.model.clock_mhz:.3f} us"
        print(f"{core}: {len(golden['code'])} frames bit-exact; latency {latency}")
    print("PASS")


def _run_file(folder: Path, source: Path, target: Path) -> None:
    payload = read_model(folder).ports("sta")[0].payload
    if target.exists() or not target.parent.is_dir():
        raise DriverError(f"{target} exists already, or its folder does not. Choose a new file.")
    try:
        loaded = np.load(source)
        tones = loaded if isinstance(loaded, np.ndarray) else loaded[payload]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise DriverError(f"Cannot read {source} as .npy, or as .npz with '{payload}': {error}") from error
    frames = run_frames(folder, tones)
    del frames[payload]
    if (result := frames.pop("result", None)) is not None:
        frames |= {name: result[name] for name in ("zone", "score", "anomalous")}
    with target.open("xb") as file:
        np.savez(file, **frames)  # type: ignore[arg-type]
    print(f"{target}: {', '.join(frames)} of {len(tones)} frames")


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Test sta.bit and ap.bit against the golden vectors, or run a file through both."
    )
    here = Path(__file__).parent
    parser.add_argument("folder", nargs="?", type=Path, default=here, help="the build folder")
    parser.add_argument("--input", type=Path, help="the STA's input, [frames, tones, lanes], as .npy")
    parser.add_argument("--output", type=Path, help="a new .npz file for codewords, BFMs and results")
    options = parser.parse_args()
    if bool(options.input) != bool(options.output):
        parser.error("--input and --output go together")
    try:
        if options.input:
            _run_file(options.folder, options.input, options.output)
        else:
            _test_bitstreams(options.folder)
    except (DriverError, OSError) as error:
        sys.exit(f"FAIL: {error}")


if __name__ == "__main__":
    main()
