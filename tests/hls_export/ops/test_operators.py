"""Every RTL operator on random shapes and widths, all in one simulation, and the lines that this covers."""

import re
from collections import Counter
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from jinja2 import Template
from onnx import GraphProto, helper
from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.ops.matrix import Matrix, place_tables
from fpnet.hls_export.ops.node import RTL
from fpnet.hw.sim import simulator
from tests.hls_export.fixed import cases as fixed_cases
from tests.hls_export.ops.operator_cases import SHAPES, THRESHOLD, Draw

TOP = Template("""
module operators (
{% for streams, along, against in ((inputs, "input", "output"), (outputs, "output", "input")) %}
{% for s in streams %}
    {{ along }} wire [{{ s.width - 1 }}:0] {{ s.name }}_tdata, {{ along }} wire {{ s.name }}_tvalid,
    {{ against }} wire {{ s.name }}_tready,
{% endfor %}
{% endfor %}
    input wire clk, rst, input wire [31:0] threshold,
    input wire table_write, input wire [31:0] table_address, input wire [7:0] table_data
);
{{ instances }}
endmodule
""")
FLAGS = ["--coverage-line", "-CFLAGS", "-O0"]  # compiling takes longer than running
ELABORATED = r"function automatic (int |logic \[\S+\]\[).*?endfunction"  # they give sizes or whole tables
CASES = [(make, seed) for make, shapes in (SHAPES | fixed_cases.SHAPES).items() for seed in range(shapes)]


def packed(stream, values):
    beats = values.reshape(-1, stream.lanes).tolist()
    return [sum(v % 2**stream.bits << lane * stream.bits for lane, v in enumerate(beat)) for beat in beats]


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("operators"), ModelWrapper(helper.make_model(GraphProto()))
    made, values = {}, {}
    for make, seed in CASES:
        draw = Draw(model, f"{make.__name__}{seed}", seed)
        operator = made[make, seed] = make(draw)
        operator.set_nodeattr("outFIFODepths", [draw(1, 5) for _ in operator.outputs])
        values |= {stream: packed(stream, array) for stream, array in draw.values.items()}
    loadable = [op for op in made.values() if isinstance(op, Matrix) and op.layer.loadable]
    image = place_tables(loadable)
    for operator in made.values():
        operator.set_nodeattr("code_gen_dir_ipgen", str(folder))
        operator.generate_hdl(model, "", 0)
    for name in (name for operator in loadable for name in operator.memories()):  # so that only loading helps
        (folder / name).write_text(re.sub(r"\w", "0", (folder / name).read_text()))
    inputs, outputs = (
        [s for op in made.values() for s in getattr(op, side)] for side in ("inputs", "outputs")
    )
    instances = "".join(operator.code_gen_dict["instance"] for operator in made.values())
    instances = re.sub(r"(_s\d+)_(data|valid|ready)", r"\1_t\2", instances)
    (folder / "top.sv").write_text(TOP.render(inputs=inputs, outputs=outputs, instances=instances))
    library = dict.fromkeys(path for operator in made.values() for path in operator.get_rtl_file_list(True))
    program = simulator.build([*library, folder / "top.sv"], "operators", folder, flags=FLAGS)
    job = {s.name: values[s] for s in inputs}, {s.name: len(values[s]) for s in outputs}, THRESHOLD, image
    found = simulator.run(program, "operator_bench", job, folder, bench_folder=Path(__file__).parent)
    return made, values, found, folder


@pytest.mark.parametrize(("make", "seed"), CASES)
def test_operator_equals_numpy(simulated, make, seed):
    made, values, found, _ = simulated
    for stream in made[make, seed].outputs:
        assert found[stream.name] == values[stream], made[make, seed].parameters()


def test_the_shapes_reach_every_kind_of_fold(simulated):
    units = [operator.unit for operator in simulated[0].values() if isinstance(operator, Matrix)]
    for flag in (
        "replays",
        "staged",
        "block_biases",
        "block_replay",
        "shape.gain_stage",
        "shape.family.product_stage",
    ):
        assert set(map(attrgetter(flag), units)) == {False, True}, flag
    assert len({(unit.fold.block, unit.shape.loadable) for unit in units}) == 4
    for size, least in {
        "pack": 3,
        "chain": 3,
        "fold.chains": 16,
        "fold.passes": 3,
        "shape.vectors": 2,
    }.items():
        assert max(map(attrgetter(size), units)) >= least, size
    assert min(unit.resources.dsp for unit in units) == min(unit.words for unit in units) == 1


def test_the_benches_cover_the_lines(simulated, record_property):
    hits = Counter()
    for point in (simulated[3] / "coverage.dat").read_text().splitlines()[1:]:
        fields = dict(re.findall("\1(\\w+)\2([^\1']*)", point))
        for first, last in re.findall(r"(\d+)-?(\d*)", fields.get("S", "")):
            for line in range(int(first), int(last or first) + 1):
                hits[fields["f"], line] += int(point.split()[-1])
    for path in RTL.rglob("*.sv"):  # these run in the compiler, which counts nothing
        text = path.read_text()
        for function in re.finditer(ELABORATED, text, re.DOTALL):
            for line in range(*(text.count("\n", 0, at) + 1 for at in function.span())):
                del hits[path.name, line]
    covered = np.mean([count > 0 for count in hits.values()])
    record_property("line coverage", f"{covered:.1%} of {len(hits)}")
    # A module of continuous assignments alone has no line to count.
    procedural = {path.name for path in RTL.rglob("*.sv") if "always" in path.read_text()}
    assert procedural <= {file for file, _ in hits}
    assert covered >= 0.95, [place for place, count in hits.items() if not count]
