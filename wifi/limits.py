"""The sizes that fpnet is built and tested for."""

from fpnet.base.errors import FpnetError

LIMITS = {"antennas": (2, 8), "streams": (1, 2), "tones": (16, 512), "zones": (2, 256)}
MOST_STATION_ANTENNAS = 2  # where the STA takes CSI
MAX_FILE_BYTES = 2 << 30  # of a file, and of what is unpacked from one


def check_limits(subject: object, **counts: int) -> None:
    """Refuse any count outside `LIMITS`. The message starts with `subject`."""
    for name, count in counts.items():
        least, most = LIMITS[name]
        if not least <= count <= most:
            raise FpnetError(f"{subject}: the number of {name} is {count}; fpnet takes {least} to {most}")


def check_bytes(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise FpnetError(f"its data is over the limit of {MAX_FILE_BYTES >> 30} GiB; split the capture")
