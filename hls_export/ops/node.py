"""The base of our FINN operators: a node that is one instance of a module in rtl/."""

import json
import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from finn.custom_op.fpgadataflow.rtlbackend import RTLBackend
from onnx import helper
from qonnx.core.datatype import DataType
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import add_op_to_domain, getCustomOp

from fpnet.base.templates import render
from fpnet.hls_export.family import FAMILIES, ULTRASCALE_PLUS, Family
from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.folding.timing import Timing
from fpnet.hls_export.ops.stream import Stream

DOMAIN = "finn.custom_op.fpgadataflow.rtl"
RTL = Path(__file__).parents[1] / "rtl"

_ATTRIBUTES = {
    "streams": ("s", True, ""),
    "role": ("s", True, ""),
    "family": ("s", False, ULTRASCALE_PLUS.name),
    "fold": ("s", False, "null"),
}

Parameters = dict[str, int | str | Sequence[int]]


class Role(StrEnum):
    """The network that an operator computes a part of."""

    ENCODER = "encoder"
    DECODER = "decoder"
    HEAD = "head"
    ADBLOCK = "adblock"
    STREAMS = "streams"  # it only carries values between networks


@dataclass(frozen=True)
class Option:
    """One way to build an operator, and what it costs."""

    timing: Timing  # exact to the cycle
    resources: Resources  # an estimate, without the output FIFOs
    cycles: int = 0  # for which a frame keeps it busy
    fold: Any = None  # a frozen dataclass of integers, if the operator has a choice
    latency: int = 0  # of its pipeline, if its folds differ in that


class Operator(RTLBackend):
    """Subclasses register themselves with FINN. The node's attributes hold all that an instance knows."""

    module: ClassVar[str]
    side_ports: ClassVar[tuple[str, ...]] = ()  # ports of the top level that the instance is wired to
    buffered: ClassVar[bool] = True  # whether each output comes from a FIFO
    attributes: ClassVar[dict[str, tuple[str, bool, Any]]] = {}

    def __init_subclass__(cls) -> None:
        add_op_to_domain(DOMAIN, cls)

    @classmethod
    def add(
        cls,
        model: ModelWrapper,
        name: str,
        inputs: Sequence[Stream],
        outputs: Sequence[Stream],
        role: Role = Role.STREAMS,
        **attributes: Any,
    ) -> Self:
        """Append a node to `model`."""
        model.graph.node.append(
            helper.make_node(cls.__name__, [], [], name, domain=DOMAIN, backend="fpgadataflow")
        )
        operator = getCustomOp(model.graph.node[-1])
        operator.connect(inputs, outputs)
        for key, value in (attributes | {"role": str(role)}).items():
            operator.set_nodeattr(key, value)
        return operator

    def get_nodeattr_types(self) -> dict[str, Any]:
        return super().get_nodeattr_types() | _ATTRIBUTES | self.attributes

    @property
    def name(self) -> str:
        return self.onnx_node.name

    @property
    def role(self) -> Role:
        return Role(self.get_nodeattr("role"))

    @property
    def family(self) -> Family:
        return FAMILIES[self.get_nodeattr("family")]

    @property
    def inputs(self) -> list[Stream]:
        return [Stream(*fields) for fields in json.loads(self.get_nodeattr("streams"))[0]]

    @property
    def outputs(self) -> list[Stream]:
        return [Stream(*fields) for fields in json.loads(self.get_nodeattr("streams"))[1]]

    @property
    def depths(self) -> list[int]:
        return self.get_nodeattr("outFIFODepths")

    def connect(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> None:
        self.onnx_node.input[:] = [stream.name for stream in inputs]
        self.onnx_node.output[:] = [stream.name for stream in outputs]
        self.set_nodeattr("streams", json.dumps([list(map(astuple, side)) for side in (inputs, outputs)]))

    def reconnect(self, changed: Mapping[str, Stream]) -> None:
        """Swap the streams that `changed` names."""
        self.connect(*([changed.get(s.name, s) for s in side] for side in (self.inputs, self.outputs)))

    def choose(self, fold: Any) -> None:
        """Build the option that has this fold."""
        self.set_nodeattr("fold", json.dumps(fold and asdict(fold)))

    def chosen[Fold](self, kind: type[Fold]) -> Fold:
        return kind(**json.loads(self.get_nodeattr("fold")))

    @property
    def option(self) -> Option:
        """The one chosen."""
        fields = json.loads(self.get_nodeattr("fold"))
        options = self.options(self.inputs, self.outputs)
        return next(option for option in options if (option.fold and asdict(option.fold)) == fields)

    # What a subclass says of its module.

    @abstractmethod
    def summary(self) -> str:
        """One line for the reader of the top level."""

    @abstractmethod
    def parameters(self) -> Parameters: ...

    @abstractmethod
    def options(self, inputs: Sequence[Stream], outputs: Sequence[Stream]) -> Sequence[Option]:
        """The ways to build it between these streams, which the search may have cut into other beats."""

    @property
    def lane_step(self) -> int | None:
        """If it can take its streams cut into any beats: the number whose multiples their lanes must be."""
        return None

    def side_connections(self) -> dict[str, str]:
        """What the ports other than streams are wired to."""
        return {port: port for port in self.side_ports}

    def memories(self) -> dict[str, str]:
        """The $readmemh files, by name."""
        return {}

    # FINN's RTL back end.

    def generate_hdl(self, model: ModelWrapper, fpgapart: str, clk: float) -> None:
        """Write the memory files. The instance goes to `code_gen_dict`, for the stitcher."""
        for name, text in self.memories().items():
            Path(self.get_nodeattr("code_gen_dir_ipgen"), name).write_text(text)
        self.code_gen_dict["instance"] = render(
            Path(__file__).parents[1] / "templates/instance.sv.j2",
            summary=self.summary(),
            module=self.module,
            instance=self.name,
            parameters={name: _literal(value) for name, value in self.parameters().items()},
            side_ports=self.side_connections(),
            inputs=self.onnx_node.input,
            outputs=self.onnx_node.output,
        )

    def get_rtl_file_list(self, abspath: bool = False) -> list[Path]:
        return [path if abspath else Path(path.name) for path in module_files(self.module)]

    def code_generation_ipi(self) -> list[str]:
        return []  # the cores are plain RTL, with no IP Integrator cell for each node

    def get_input_datatype(self, ind: int = 0) -> Any:
        return _datatype(self.inputs[ind])

    def get_output_datatype(self, ind: int = 0) -> Any:
        return _datatype(self.outputs[ind])

    def get_folded_input_shape(self, ind: int = 0) -> tuple[int, ...]:
        return 1, self.inputs[ind].beats, self.inputs[ind].lanes

    def get_folded_output_shape(self, ind: int = 0) -> tuple[int, ...]:
        return 1, self.outputs[ind].beats, self.outputs[ind].lanes

    def get_normal_input_shape(self, ind: int = 0) -> tuple[int, ...]:
        return 1, int(np.prod(self.get_folded_input_shape(ind)))

    def get_normal_output_shape(self, ind: int = 0) -> tuple[int, ...]:
        return 1, int(np.prod(self.get_folded_output_shape(ind)))

    def get_instream_width(self, ind: int = 0) -> int:
        return self.inputs[ind].width

    def get_outstream_width(self, ind: int = 0) -> int:
        return self.outputs[ind].width

    def infer_node_datatype(self, model: ModelWrapper) -> None:
        for stream in self.outputs:
            model.set_tensor_datatype(stream.name, _datatype(stream))


def operators(model: ModelWrapper) -> list[Operator]:
    return [getCustomOp(node) for node in model.graph.node]


def module_files(module: str) -> list[Path]:
    """The files of `module` and of all it uses, each after those that it needs."""
    path = next(RTL.rglob(f"{module}.sv"))
    text = path.read_text()
    packages = re.findall(r"(fpnet_\w*pkg)::", text)
    instantiated = re.findall(r"^\s*(fpnet_\w+) #", text, re.MULTILINE)
    needed = (file for name in (*packages, *instantiated) if name != module for file in module_files(name))
    return list(dict.fromkeys([RTL / "fpnet_pkg.sv", *needed, path]))


def _datatype(stream: Stream) -> Any:
    return DataType[f"{'INT' if stream.signed else 'UINT'}{stream.bits}"]


def _literal(value: int | str | Sequence[int]) -> str:
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, int):
        return str(int(value))
    return "{" + ", ".join(f"16'd{entry}" for entry in reversed(value)) + "}"
