"""The search against brute force, its refusals and its curve, on small networks of matrices."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from onnx import GraphProto, helper
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.family import ULTRASCALE_PLUS
from fpnet.hls_export.folding.goal import Goal
from fpnet.hls_export.folding.refusal import refusal
from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.folding.sizing import Sizer
from fpnet.hls_export.folding.space import Space
from fpnet.hls_export.ops.fork import Fork
from fpnet.hls_export.ops.layer import Layer, Requant
from fpnet.hls_export.ops.matrix import Matrix
from fpnet.hls_export.ops.node import Role
from fpnet.hls_export.ops.stream import Stream
from fpnet.hls_export.request import Sizing

BOARD = Resources(lut=20_000, ff=40_000, dsp=100, bram36=20)


def network(port, *branches):
    """Each branch is the widths of a chain of dense layers."""
    model = ModelWrapper(helper.make_model(GraphProto()))
    model.graph.input.add(name=port.name)
    copies = [replace(port, name=f"copy{index}") for index in range(len(branches))]
    Fork.add(model, "fork", [port], copies, first_lanes=[0] * len(copies), through=1)
    for source, widths, role in zip(copies, branches, (Role.DECODER, Role.HEAD), strict=False):
        for inputs, outputs in pairwise((port.beats * port.lanes, *widths)):
            weights = np.full((1, outputs, inputs), 100)
            layer = Layer(weights, np.zeros((1, outputs), int), requant=Requant((8,), 0, 0, 255))
            output = layer.output(f"{source.name}_dense", 1, source)
            Matrix.of(model, output.name, layer, source, output, role)
            source = output
        model.graph.output.add(name=source.name)
    return Space(model, ULTRASCALE_PLUS)


def sizer(space, deadline="", budget=""):
    request = Sizing(100, deadline, budget).request("ap", "board", ULTRASCALE_PLUS, BOARD, Resources(lut=200))
    return Sizer([space], request)


def every_plan(space, plan=()):
    if len(plan) == len(space.flow.operators):
        yield plan
        return
    for menu in space.menus(len(plan), plan):
        for choice in menu.choices:
            yield from every_plan(space, (*plan, choice))


@pytest.mark.parametrize(
    ("beats", "lanes", "branches"), [(12, 3, [(6, 4)]), (1, 6, [(4, 2), (3,)]), (3, 2, [(4, 3, 2)])]
)
def test_a_plan_is_found_whenever_brute_force_finds_one(beats, lanes, branches):
    space, rng = network(Stream("port", beats, lanes, 8), *branches), np.random.default_rng(0)
    outcomes = [space.outcome(plan, False) for plan in every_plan(space)]
    needs = [(each.cycles, Goal(0).needs(each)) for each in outcomes]
    table = np.array([(cycles, need.lut, need.dsp, need.bram36) for cycles, need in needs])
    areas = np.array([each.resources.area for each in outcomes])
    tightest = [
        row for row in np.unique(table, axis=0) if not ((table <= row).all(1) & (table < row).any(1)).any()
    ]
    assert len(tightest) >= 10

    planner = sizer(space)
    for row in rng.permutation(tightest)[:12]:
        for limits in (row, row - [1, 0, 0, 0], row - [0, 1, 0, 0], [row[0], 1e4, 99, 9]):
            cycles, lut, dsp, bram36 = limits
            found = planner.plan(Goal(int(cycles), Resources(lut, np.inf, dsp, bram36)))
            fitting = (table <= limits).all(1)
            assert bool(found) == fitting.any(), limits
            assert not found or found.outcome.resources.area <= 1.05 * areas[fitting].min(), limits


@pytest.fixture(scope="module")
def two_branches():
    return network(Stream("port", 1, 12, 4), (16, 24), (16, 4))


@pytest.mark.parametrize(
    ("deadline", "budget", "cause", "remedies"),
    [
        ("10ns", "", "cannot finish within 0.01 us, which is 1 cycles", 1),
        ("1us", "dsp=4", r"does not fit its budget within 1 us: with its shell it needs \d+ DSPs of 4\.", 2),
        ("", "lut=300", r"does not fit its budget: with its shell it needs [\d,]+ LUTs of 300\.", 1),
        ("10ns", "dsp=0", "cannot finish", 1),
    ],
)
def test_a_refusal_names_the_core_the_cause_and_settings_that_work(
    two_branches, deadline, budget, cause, remedies
):
    refused = sizer(two_branches, deadline, budget)
    assert refused.plan(refused.goal) is None
    message = str(refusal(refused))
    assert re.match(f"The AP {cause}", message), message
    suggested = message.partition("The nearest that works: ")[2].split(", or ")
    assert len(suggested) == remedies, message
    for remedy in suggested:
        settings = dict(setting.split("=", 1) for setting in remedy.split())
        again = sizer(
            two_branches, settings.get("DEADLINE", deadline), f"{budget},{settings.get('BUDGET', '')}"
        )
        assert again.plan(again.goal), remedy


def test_each_point_of_the_curve_is_what_its_setting_gives(two_branches):
    points = sizer(two_branches).sweep()
    assert len(points) >= 4
    assert points[-1].resources.dsp == 4
    for faster, slower in pairwise(points):
        assert faster.cycles < slower.cycles
        assert faster.resources.area > slower.resources.area
    for point in points:
        alone = sizer(two_branches, point.deadline)
        found = alone.plan(alone.goal)
        assert found.space.latency(found.plan) == point.cycles
        assert found.outcome.resources + alone.request.shell == point.resources
