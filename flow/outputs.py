"""Files that a command writes where its user says. Arguments in the wrong order must not cost a capture."""

from collections.abc import Callable
from pathlib import Path

from fpnet.base.errors import FpnetError
from fpnet.flow.settings import CAPTURES, Settings


def check_apart(out: Path | str, settings: Settings, what: str) -> None:
    """A file among the captures would be read as one, and so replace the model."""
    for key in CAPTURES:
        if (captures := getattr(settings, key)) and Path(out).expanduser().resolve().is_relative_to(captures):
            raise FpnetError(f"{out}: inside the folder of --{key}. Keep {what} apart from the captures.")


def check_output(
    out: Path | str | None, capture: Path | str, is_own: Callable[[Path], bool], kind: str
) -> None:
    """A file is replaced only if `is_own` knows it as fpnet's earlier output of that `kind`."""
    if out is None:
        return
    path = Path(out)
    if path.suffix.lower() != ".npz":
        raise FpnetError(f"{out}: the output's name must end in .npz")
    if not path.parent.is_dir():
        raise FpnetError(f"{out}: there is no folder {path.parent}")
    if not path.exists():
        return
    if Path(capture).exists() and path.samefile(capture):
        raise FpnetError(f"{out}: the output would overwrite the capture")
    if not (path.is_file() and is_own(path)):
        raise FpnetError(f"{out}: it exists, and holds no {kind} that fpnet wrote. Choose another name.")
