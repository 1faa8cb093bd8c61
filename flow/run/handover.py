"""A stage's new files take the place of its old ones. Only files that are as fpnet wrote them are deleted.

Each step is one rename, in an order that loses nothing if the process dies between two of them.
"""

import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath

from fpnet.base.progress import say
from fpnet.flow.run.folder import PAGE, RECORD, REPORT, Record, Run
from fpnet.flow.run.staleness import BUILD_FOLDERS, STAGES
from fpnet.hw.build import products

_OF_THE_RTL = ("regress",)  # results that are no stage
_OF_THE_MODEL = (REPORT, PAGE, *_OF_THE_RTL, "peers", "experiments")


def hand_over(run: Run, stage: str, draft: Path, record: Record) -> None:
    """Make the finished `draft` the stage's folder, and save the settings that it was made with."""
    folder, before = run.path / stage, run.record(stage)
    if before and before.files == record.files and not run.altered(stage):
        run.save()
        record.save(folder)
        return
    record.save(draft)
    if not folder.exists():
        run.save()
        draft.rename(folder)
    elif stage == "train":
        earlier = _set_aside(run, [*_OF_THE_MODEL, *(name for name in STAGES if name != stage)])
        run.save()
        folder.rename(earlier / stage)
        draft.rename(folder)
        say(f"The earlier model and its results moved to {earlier}")
    else:
        _swap(run, stage, draft, own=before.files if before else ())


def _swap(run: Run, stage: str, draft: Path, own: Collection[str]) -> None:
    """Users' files stay where they are. Edits, and what the old files were built into, move to earlier/."""
    folder = run.path / stage
    edited = [path for path in run.altered(stage) if path.exists()]
    others = [path.relative_to(folder) for path in _other_files(folder, own)]
    results = [name for name in _OF_THE_RTL if stage == "rtl" and (run.path / name).exists()]
    earlier = _set_aside(run, [stage, *results])
    run.save()
    draft.rename(folder)
    displaced = [name for name in others if (folder / name).exists()]
    _move(set(others) - set(displaced), earlier / stage, folder)
    if stage in BUILD_FOLDERS and not products.read(folder).designs:
        outputs = {path.relative_to(folder) for pattern in products.OUTPUTS for path in folder.glob(pattern)}
        _move(outputs, folder, earlier / stage)
        displaced += outputs
    if edited or displaced or results:
        say(f"The earlier {' and '.join(f'{name}/' for name in (stage, *results))} moved to {earlier}")
    else:
        shutil.rmtree(earlier)
        if not any(earlier.parent.iterdir()):
            earlier.parent.rmdir()


def _move(names: Iterable[Path], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source / name, target / name)


def _other_files(folder: Path, own: Collection[str]) -> Iterator[Path]:
    """What the stage did not write. A folder that holds none of its files counts as one."""
    own_folders = {folder / parent for name in own for parent in PurePosixPath(name).parents}
    own_files = {folder / name for name in (*own, RECORD)}
    for parent in filter(Path.is_dir, own_folders | {folder}):
        yield from (path for path in parent.iterdir() if path not in own_files and path not in own_folders)


def _set_aside(run: Run, names: Iterable[str]) -> Path:
    """Move results to a new run under earlier/, which has the settings that they were made with."""
    stamp = time.strftime("%Y-%m-%d-%H%M%S")
    taken = len(list(run.path.glob(f"earlier/{stamp}*")))
    earlier = Run(
        run.path / "earlier" / (f"{stamp}-{taken}" if taken else stamp), Run.open(run.path).settings
    )
    earlier.path.mkdir(parents=True)
    earlier.save()
    if (base := earlier.settings.base) and (run.path / base).exists():
        shutil.copytree(run.path / base, earlier.path / base)
    for name in names:
        if (run.path / name).exists():
            (run.path / name).rename(earlier.path / name)
    return earlier.path
