from dataclasses import replace

import pytest

from fpnet.base.errors import FpnetError
from fpnet.bench.peers import alkaid, compare, render, stock_finn
from fpnet.bench.peers.figures import FINN, FINN_REQUANT, OURS, Cache, Comparison, Contest, Figures
from fpnet.bench.peers.sim import simulate
from fpnet.flow.run.folder import Run
from fpnet.flow.settings import Settings
from fpnet.hls_export.finn.project import write_network
from fpnet.hw.yosys.netlist import Size
from tests.hls_export.finn.chains import ZCU102, dense_chain, vectors


def test_finns_rtl_gives_our_bits_in_the_modelled_cycles(tmp_path, monkeypatch):
    chain, cache = dense_chain(), Cache(tmp_path)
    own, plan = vectors(chain, 100), ZCU102.plan(chain)
    assert (vectors(chain.relaxed(), 100).outputs != own.outputs).any(), "the frames must meet a tie"
    exact, requant = stock_finn.fastest(chain, own, ZCU102, cache)
    assert exact == Figures(FINN, plan.cycles, frames=100, dsps=plan.dsps)
    assert requant.cycles < exact.cycles and requant.dsps > exact.dsps and not requant.frames

    monkeypatch.delattr(stock_finn, "simulate")
    assert stock_finn.fastest(chain, own, ZCU102, cache) == [exact, requant]

    rtl = write_network(chain, plan, ZCU102, own, tmp_path / "again")
    own.outputs[7, 1] += 1
    with pytest.raises(FpnetError, match="1 wrong values of 400"):
        simulate(rtl, own, plan.cycles)


@pytest.mark.regress
def test_finns_smallest_designs_are_mapped(tmp_path):
    chain, target = dense_chain(), replace(ZCU102, deadlines={"sta": 200})
    exact, requant = stock_finn.smallest({chain: vectors(chain, 20)}, target, Cache(tmp_path), True)
    assert (exact.design, requant.design) == (FINN, FINN_REQUANT)
    assert (exact.size.dsp, requant.size.dsp) == (2, 4)
    assert requant.area == pytest.approx(target.plan(chain.relaxed()).area, rel=0.35)


def test_a_deadline_that_finn_misses_builds_nothing(tmp_path):
    chain, target = dense_chain(), replace(ZCU102, deadlines={"sta": 9})
    (late,) = stock_finn.smallest({chain: vectors(chain, 3)}, target, Cache(tmp_path), False)
    assert late.cycles > 9 and "no folding" in late.note and not any(tmp_path.iterdir())


@pytest.mark.regress
def test_alkaid_gives_our_values_but_for_ties(tmp_path):
    pytest.importorskip("alkaid")
    figures = alkaid.measure(dense_chain(), vectors(dense_chain(), 200), Cache(tmp_path))
    stages = int(figures.note.split()[0])
    assert (figures.frames, figures.cycles) == (200, 3 + stages + 2 - 1)
    assert figures.size.lut > 100 and figures.size.dsp == 0


def test_the_ratio_is_to_the_smaller_of_finns_designs():
    sizes = {OURS: Size(200, 9, 1, 0.5), FINN: Size(4000, 9, 2, 3), FINN_REQUANT: Size(900, 9, 3, 1)}
    contest = Contest("STA", 16, [Figures(name, 3000, 3, size) for name, size in sizes.items()])
    late = Contest("AP", 1, [Figures(FINN, 400, note="no folding meets it")])
    text = " ".join(render(Comparison("compact", "zcu102", 220, {}, [contest, late])).split())
    assert "STA, 16 us fpnet 3,000 200 9 1 0.5 450 3 0.30" in text
    assert "AP, 1 us, stock FINN: no folding meets it" in text


def test_a_run_without_rtl_is_refused(tmp_path):
    Run(tmp_path, Settings()).save()
    with pytest.raises(FpnetError, match="not compiled yet"):
        compare(tmp_path)
