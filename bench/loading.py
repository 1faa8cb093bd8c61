"""Time and memory to turn Intel 5300 logs into BFMs: `python -m fpnet.bench.loading`."""

import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fpnet.wifi.captures import read_capture
from fpnet.wifi.readers.intel import intel_record

# (packets, transmit antennas), ascending in memory, since the peak is that of the whole process so far
CASES = ((125_000, 2), (250_000, 2), (500_000, 2), (1_000_000, 2), (1_000_000, 3))
_RECEIVE, _PORTS_ABC = 3, 0b100100
_DISTINCT = 1000


def write_log(path: Path, packets: int, transmit: int) -> None:
    """A log of random CSI, which is the slowest kind to decompose."""
    rng = np.random.default_rng(0)
    size = 60 * _RECEIVE * transmit + 12
    made = (intel_record(rng.bytes(size), _RECEIVE, _PORTS_ABC, mhz=20) for _ in range(_DISTINCT))
    block = b"".join(record for _, record in filter(None, made))
    with path.open("wb") as file:
        file.writelines([block] * (packets // _DISTINCT))


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    print("  packets  rx x tx  file MB  seconds  CPU seconds  CPU us a packet  peak GB")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "log.dat"
        for packets, transmit in CASES:
            write_log(path, packets, transmit)
            started, started_cpu = time.perf_counter(), time.process_time()
            frames = len(read_capture(path).v)
            seconds, cpu = time.perf_counter() - started, time.process_time() - started_cpu
            print(
                f"{frames:9,}    {_RECEIVE} x {transmit}  {path.stat().st_size / 1e6:7.0f}  {seconds:7.1f}"
                f"  {cpu:11.1f}  {cpu / frames * 1e6:15.1f}  {peak_bytes() / 1e9:7.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
