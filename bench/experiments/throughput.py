"""Table III's EVM and throughput, and net throughput against packet size."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fpnet.bench.experiments import plots, published
from fpnet.bench.experiments.findings import Findings, Row, Table
from fpnet.bench.experiments.schedules import BITS
from fpnet.bench.experiments.study import Study
from fpnet.wifi import link

STANDARD = "Type 0"
STANDARD_EVM_DB = -20.6  # the paper's; it sets the SNR
_PACKET_BYTES = sorted({link.PACKET_BYTES, *np.geomspace(50, 12_000, 40).astype(int).tolist()})
_PLOTTED = ("compact", "FPNet", "Aligned KLT", "Type 0, grouping 4")


def measure(study: Study) -> Findings:
    codecs = study.codecs()
    beams = study.runner.gather({row: study.beams(codec) for row, (_, codec) in enumerate(codecs)}).values()
    methods = [method for method, _ in codecs]
    tones, _, streams = study.data.shape
    standard = list(beams)[methods.index(STANDARD)]

    def table(title: str, evms: list[float]) -> Table:
        rows: list[Row] = []
        for method, beam, evm in zip(methods, beams, evms, strict=True):
            gross = link.gross_rate(evm, tones, streams)
            rates = {"gross_mbps": gross, "net_mbps": link.net_rate(gross, beam.bits, tones)}
            rows.append({"method": method, "bits": beam.bits, "evm_db": evm, **rates})
        for row in rows:
            row["gain"] = row["net_mbps"] / rows[methods.index(STANDARD)]["net_mbps"] - 1
            figures = published.FEEDBACK.get((row["method"], row["bits"]), ())
            row |= published.beside(figures[2:], ("evm_db", "net_mbps"))
        return Table(f"{title} Packets of {link.PACKET_BYTES} bytes.", rows)

    tables, snrs = {}, {}
    for receiver in link.RECEIVERS:
        snr = snrs[receiver] = link.snr_for_evm(standard.channel, STANDARD_EVM_DB, receiver)
        evms = [link.evm_db(beam.channel, snr, receiver) for beam in beams]
        tables[receiver] = table(f"Simulated link at {snr:.1f} dB SNR, equalised from the {receiver}.", evms)
    title = "Cross-check, with no link: the EVM that the paper's Table III shows for the same SGCS."
    tables["fit"] = table(title, [fitted_evm_db(beam.sgcs) for beam in beams])
    curves = {name: _against_packet_size(tables[name], tones) for name in link.RECEIVERS}
    return Findings(study.source, tables, {"snr_db": snrs, "packet_bytes": _PACKET_BYTES, "net_mbps": curves})


def fitted_evm_db(sgcs: float) -> float:
    """On a straight line through the paper's error powers against SGCS, with least relative error."""
    published_sgcs, _, evm, _ = np.array(list(published.FEEDBACK.values())).T
    power = 10 ** (evm / 10)
    return 10 * math.log10(np.polyval(np.polyfit(published_sgcs, power, 1, w=1 / power), sgcs))


def _against_packet_size(table: Table, tones: int) -> dict[str, list[float]]:
    """A method that sweeps its bits is shown with its last row, the one of most bits."""
    return {
        row["method"]: [link.net_rate(row["gross_mbps"], row["bits"], tones, size) for size in _PACKET_BYTES]
        for row in table.rows
    }


def plot(findings: Findings, figure: Figure) -> None:
    grid, sizes = plots.panels(figure, 2, 2), findings.series["packet_bytes"]
    for column, (receiver, curves) in enumerate(findings.series["net_mbps"].items()):
        net, gain = grid[column::2]
        net.plot(sizes, curves[STANDARD], color="black", linewidth=1, label=STANDARD)
        gain.axhline(0, color="black", linewidth=1)
        # Methods with one MCS and like bits share a curve: each is drawn thinner than the one beneath it.
        for method, width in zip(_PLOTTED, (5, 3, 1.2, 1.5), strict=True):
            label = method if method.startswith(STANDARD) else f"{method}, {BITS} bits"
            colour, ratio = plots.colour(method), np.divide(curves[method], curves[STANDARD])
            net.plot(sizes, curves[method], color=colour, linewidth=width, label=label)
            gain.plot(sizes, ratio - 1, color=colour, linewidth=width)
        net.set_title(f"Simulated link, equalised from the {receiver}", fontsize="medium")
        net.set(xscale="log", ylabel="Net Mb/s")
        gain.set(xscale="log", xlabel="Packet, bytes", ylabel=f"Against {STANDARD}")
        gain.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        for axes in net, gain:
            axes.axvline(link.PACKET_BYTES, color="gray", linewidth=0.8, linestyle="--")
    plots.legend(figure, grid[0])
