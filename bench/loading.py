"""Time and memory to turn Intel 5300 logs into BFMs: `python -m fpnet.bench.loading [RUN]`.

With a run that was trained on 3 x 2 CSI at 40 MHz, such as the office's, it measures `fpnet predict` too.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.wifi.readers.intel import intel_record

PACKETS = (125_000, 2_000_000)

_RECEIVE, _TRANSMIT, _PORTS_ABC = 3, 2, 0b100100
_DISTINCT = 1000
_STREAM = "import sys, fpnet.wifi.captures as c; sum(len(batch.v) for batch in c.stream_capture(sys.argv[1]))"


def write_log(path: Path, packets: int) -> None:
    """A log of random CSI, which is the slowest kind to decompose."""
    rng = np.random.default_rng(0)
    size = 60 * _RECEIVE * _TRANSMIT + 12
    made = (intel_record(rng.bytes(size), _RECEIVE, _PORTS_ABC, mhz=40) for _ in range(_DISTINCT))
    block = b"".join(record for _, record in filter(None, made))
    with path.open("wb") as file:
        file.writelines([block] * (packets // _DISTINCT))


def measure(command: list[str]) -> tuple[float, int]:
    """The CPU seconds and peak bytes of a process of its own."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise FpnetError(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main(run: str | None = None) -> None:
    jobs = {"stream": [sys.executable, "-c", _STREAM]}
    if run:
        jobs["predict"] = [str(Path(sys.executable).with_name("fpnet")), "predict", run]
    print("job        packets  CPU seconds  frames a second  peak GB")
    with TemporaryDirectory() as folder:
        log = Path(folder) / "log.dat"
        for packets in PACKETS:
            write_log(log, packets)
            for name, command in jobs.items():
                seconds, peak = measure([*command, str(log)])
                print(
                    f"{name:8}{packets:10,}{seconds:13.1f}{packets / seconds:17,.0f}{peak / 1e9:9.2f}",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:2])
