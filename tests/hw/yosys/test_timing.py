"""The timing rule, on small modules whose levels can be counted by hand."""

import pytest

from fpnet.hw.yosys import synth, timing
from fpnet.hw.yosys.mapping import Rtl, map_to_cells

# One run of Yosys maps them all. Each case ends in the register of its own name.
CASES = """
module inner (input wire [5:0] a, output wire y);
  assign y = ^a;
endmodule

module cases (
    input wire clk, late_in, input wire [599:0] a, b,
    output logic [15:0] short_add, output logic [111:0] long_add, output logic [11:0] mac, mixed_product,
    output logic [63:0] light, output logic [64:0] heavy, output logic [512:0] heavier,
    output logic [99:0] shifted, output logic across, output wire port
);
  logic [599:0] p, q;
  logic [2:0] select;
  logic [7:0] delay;
  wire parity, parities;
  inner first (.a(p[5:0]), .y(parity));
  inner second (.a({parity, q[4:0]}), .y(parities));
  assign port = parities && late_in;

  always_ff @(posedge clk) begin
    {p, q, select, delay} <= {a, b, a[2:0] ^ b[2:0], delay[6:0], late_in};
    short_add <= p[15:0] + q[15:0];
    long_add <= p[211:100] + q[211:100];
    mac <= p[311:300] * q[311:300] + p[323:312];
    mixed_product <= (p[411:400] ^ q[423:412]) * q[411:400];
    if (select[0]) light <= p[63:0];
    if (select[1]) heavy <= p[64:0];
    if (select[2]) heavier <= q[512:0];
    if (delay[7]) shifted <= p[99:0];
    across <= parities;
  end
endmodule
"""


@pytest.fixture(scope="module")
def netlist(tmp_path_factory):
    (source := tmp_path_factory.mktemp("my rtl;") / "cases.sv").write_text(CASES)
    return map_to_cells(Rtl([source], "cases", instances=["first", "second"]))


def levels(netlist, step):
    return {path.end.partition("[")[0]: path.levels for path in timing.deepest_paths(netlist, step)}


def test_levels_count_luts_carry_chains_and_heavy_nets(netlist):
    by_hand = {"short_add": 2, "long_add": 8, "light": 0, "heavy": 1, "heavier": 2, "across": 2, "port": 3}
    found = levels(netlist, timing.logic_step)
    assert {name: found[name] for name in by_hand} == by_hand


def test_a_multiply_may_have_its_add_and_nothing_before_it(netlist):
    found = levels(netlist, timing.multiply_step)
    assert found["mac"] <= timing.MOST_LEVELS < found["mixed_product"]


def test_each_fault_is_named(netlist):
    result = synth.measure(netlist, synth.by_instance({"first": "one", "second": "one"}, "rest"))
    deep, multiply, shifted = result.faults()
    assert deep.startswith("8 logic levels from") and deep.endswith("LUT2, 28 x CARRY4")
    assert "to mixed_product" in multiply
    assert shifted == "100 loads on delay[7], a shift-register LUT"
    assert (result.fan_out, result.heaviest_net.name) == (513, "select[2]")
    assert result.networks["one"].lut == 2
