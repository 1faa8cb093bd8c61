"""Residual blocks of one shape become one block, used in turn.

Six slow copies would each pay their pipeline fill at a sixth of the rate. One block with all the multipliers
fills six times faster, and starts on the next use while it finishes the last. The graph becomes a loop.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.transformation.base import Transformation

from fpnet.hls_export.ops.matrix import Layer, Matrix
from fpnet.hls_export.ops.node import Operator, Stream, operators
from fpnet.hls_export.ops.operators import Deal, Fork, Merge, ResidualAdd
from fpnet.hls_export.passes.taps import set_taps, taps


@dataclass(frozen=True)
class _Block:
    fork: Operator
    branch: list[Matrix]
    add: Operator

    def signature(self) -> tuple[object, ...]:
        """What the uses of one block must have in common."""
        return tuple(
            (
                replace(matrix.inputs[0], name=""),
                replace(matrix.outputs[0], name=""),
                matrix.layer.taps,
                matrix.layer.requant and replace(matrix.layer.requant, shifts=()),
            )
            for matrix in self.branch
        )


class ShareBlocks(Transformation):
    def apply(self, model: ModelWrapper) -> tuple[ModelWrapper, bool]:
        alike = defaultdict(list)
        for block in _blocks(model):  # in the order of the graph, so a use never waits for a later one
            alike[block.signature()].append(block)
        for index, uses in enumerate(uses for uses in alike.values() if len(uses) > 1):
            _add_shared(model, f"block{index or ''}", uses)
            for operator in (member for use in uses for member in (use.fork, *use.branch, use.add)):
                model.graph.node.remove(operator.onnx_node)
        return model, False


def _blocks(model: ModelWrapper) -> list[_Block]:
    writers = {stream.name: operator for operator in operators(model) for stream in operator.outputs}
    found = []
    for add in (operator for operator in operators(model) if isinstance(operator, ResidualAdd)):
        fork, writer = (writers[stream.name] for stream in add.inputs)
        branch: list[Matrix] = []
        while isinstance(writer, Matrix):
            branch.insert(0, writer)
            writer = writers[writer.inputs[0].name]
        if writer is fork and len(fork.outputs) == 2:
            found.append(_Block(fork, branch, add))
    return found


def _add_shared(model: ModelWrapper, name: str, uses: list[_Block]) -> None:
    def stream(part: str, like: Stream = uses[0].fork.inputs[0]) -> Stream:
        return replace(like, name=f"{name}_{part}")

    Merge.add(model, f"{name}_merge", [use.fork.inputs[0] for use in uses], [stream("merge")])
    Fork.add(
        model, f"{name}_fork", [stream("merge")], [stream("branch"), stream("trunk")], first_lanes=[0, 0]
    )
    source = stream("branch")
    for index, matrices in enumerate(zip(*(use.branch for use in uses), strict=True)):
        output = stream(f"conv{index}", matrices[0].outputs[0])
        Matrix.of(model, output.name, _stacked([matrix.layer for matrix in matrices]), source, output)
        source = output
        moved = {m.outputs[0].name: turn for turn, m in enumerate(matrices)}
        shared = (
            replace(t, stream=output.name, turn=moved[t.layer]) if t.layer in moved else t
            for t in taps(model)
        )
        set_taps(model, list(shared))
    ResidualAdd.add(model, f"{name}_add", [stream("trunk"), source], [stream("add")])
    Deal.add(model, f"{name}_deal", [stream("add")], [use.add.outputs[0] for use in uses])


def _stacked(layers: list[Layer]) -> Layer:
    shifts = tuple(shift for layer in layers if layer.requant for shift in layer.requant.shifts)
    return replace(
        layers[0],
        weights=np.concatenate([layer.weights for layer in layers]),
        bias=np.concatenate([layer.bias for layer in layers]),
        requant=layers[0].requant and replace(layers[0].requant, shifts=shifts),
    )
