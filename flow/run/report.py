"""report.json: what the current stages measured, and nothing of a stale one."""

from contextlib import suppress
from functools import reduce
from pathlib import Path

from fpnet.base.files import read_json, write_json
from fpnet.flow.run import staleness
from fpnet.flow.run.folder import PAGE, REPORT, Report, Run


def write_report(folder: Path) -> None:
    """By the settings that the run has saved, which a failed command leaves as they were."""
    records = staleness.current(Run.open(folder, create=True)).values()
    report: Report = reduce(_merged, (record.report for record in records), {})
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


def _merged(a: Report, b: Report) -> Report:
    return a | {key: _merged(a[key], new) if isinstance(a.get(key), dict) else new for key, new in b.items()}
