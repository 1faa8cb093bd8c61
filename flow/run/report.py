"""report.json: what the current stages measured, and nothing of a stale one."""

from contextlib import suppress
from functools import reduce
from pathlib import Path

from fpnet.base.files import read_json, write_json
from fpnet.flow.run import staleness
from fpnet.flow.run.folder import PAGE, REPORT, Record, Report, Run
from fpnet.hw.build import products


def write_report(folder: Path) -> None:
    """By the settings that the run has saved, which a failed command leaves as they were."""
    report = current_report(Run.open(folder, create=True))
    with suppress(OSError, ValueError):
        if read_json(folder / REPORT) == report:
            return
    (folder / PAGE).unlink(missing_ok=True)  # it shows the report as it was
    try:
        if report:
            write_json(folder / REPORT, report)
        else:
            (folder / REPORT).unlink(missing_ok=True)
    except OSError:
        (folder / REPORT).unlink(missing_ok=True)  # on a full disk, none is better than a stale one
        raise


def current_report(run: Run) -> Report:
    parts = (stage_report(run, name, record) for name, record in staleness.current(run).items())
    return reduce(_merged, parts, {})


def stage_report(run: Run, name: str, record: Record) -> Report:
    """A build folder's part is read anew each time: only products of the files that it has now count."""
    if name not in staleness.BUILD_FOLDERS:
        return record.report
    if record.format == 1:  # its products name no inputs, but fpnet read them while the folder was as written
        return {} if run.altered(name) else record.report
    return products.read(run.path / name).report()


def _merged(a: Report, b: Report) -> Report:
    return a | {key: _merged(a[key], new) if isinstance(a.get(key), dict) else new for key, new in b.items()}
