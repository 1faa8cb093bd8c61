"""What a run's model is, and how good."""

from pathlib import Path

from fpnet.cli.tables.layout import table
from fpnet.flow.run.folder import Report, Run


def heading(run: Run, report: Report) -> str:
    data, model = report["data"], report["model"]
    simulated = (
        f"the channel model {data['channel_model']}" if data.get("channel_model") else "the simulated office"
    )
    source = simulated if data["simulated"] else Path(data["path"]).name
    verb = "adapted to" if "unadapted" in report["quality"] else "on"
    zones = f"{data['zones']} zones" if data["zones"] else "a codec alone"
    schedule = "" if model["schedule"] == "default" else f", {model['schedule']} schedule"
    return f"Run {run.path}: preset {model['preset']} {verb} {source}, {zones}{schedule}"


def quality(run: Run, report: Report) -> str:
    own, data = report["quality"], report["data"]
    outside = Path(data["outside"]).name if data["outside"] else "the corridor"
    figures = {
        "feedback_bits": ("Feedback bits", "d"),
        "sgcs": ("SGCS", ".4f"),
        "accuracy": ("Zone accuracy", ".1%"),
        "fpr": ("False alarms", ".1%"),
        "tpr": (f"Detected in {outside}", ".1%"),
        "auc": ("Anomaly AUC", ".3f"),
    }
    columns = {"integer": own | own.get("anomaly", {})} if "sgcs" in own else {}
    others = {"float": "float", "unadapted": "unadapted", "earlier_frames": "on the old test frames"}
    columns |= {title: own[key] for key, title in others.items() if key in own}
    rows = [
        [name, *("" if column.get(key) is None else format(column[key], form) for column in columns.values())]
        for key, (name, form) in figures.items()
    ]
    kind = "Simulated quality" if data["simulated"] else "Quality"
    title = f"{kind}, test frames of the {own['split']} split"
    return table([title, *columns], *(row for row in rows if any(row[1:])))


def codecs(run: Run, report: Report) -> str:
    own = report["quality"]
    if "baseline" not in own:
        return ""
    ours = own | {"name": "This model", "bits": own["feedback_bits"]}
    rows = [
        [codec["name"], f"{codec['bits']:,}", f"{codec['sgcs']:.4f}", f"{codec['sum_rate']:.2f}"]
        for codec in (ours, own["baseline"], own["standard"])
    ]
    return table(["Codecs, on the same frames", "bits", "SGCS", "two users, bit/s/Hz"], *rows)
