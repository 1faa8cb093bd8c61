"""Residual blocks of one shape become one block, used in turn.

Six slow copies would each pay their pipeline fill at a sixth of the rate. One block with all the multipliers
fills six times faster, and starts on the next use while it finishes the last. The graph becomes a loop.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.transformation.base import Transformation

from fpnet.hls_export.ops.demux import Demux
from fpnet.hls_export.ops.fork import Fork
from fpnet.hls_export.ops.layer import Layer
from fpnet.hls_export.ops.matrix import Matrix
from fpnet.hls_export.ops.merge import Merge
from fpnet.hls_export.ops.node import Operator, operators
from fpnet.hls_export.ops.residual_add import ResidualAdd
from fpnet.hls_export.passes.taps import Tap, set_taps, taps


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
                matrix.layer.weight_bits,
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
    """The block counts as part of the network that uses it first."""
    role = uses[0].add.role
    merged, trunk, branch, added = (
        replace(uses[0].fork.inputs[0], name=f"{name}_{part}") for part in ("merge", "trunk", "branch", "add")
    )
    Merge.add(model, merged.name, [use.fork.inputs[0] for use in uses], [merged], role)
    Fork.add(model, f"{name}_fork", [merged], [branch, trunk], role, first_lanes=[0, 0])
    for index, matrices in enumerate(zip(*(use.branch for use in uses), strict=True)):
        output = replace(matrices[0].outputs[0], name=f"{name}_conv{index}")
        Matrix.of(model, output.name, _stacked([matrix.layer for matrix in matrices]), branch, output, role)
        _move_taps(model, [matrix.outputs[0].name for matrix in matrices], output.name)
        branch = output
    ResidualAdd.add(model, added.name, [trunk, branch], [added], role)
    Demux.add(model, f"{name}_demux", [added], [use.add.outputs[0] for use in uses], role)


def _move_taps(model: ModelWrapper, streams: list[str], shared: str) -> None:
    def moved(tap: Tap) -> Tap:
        return replace(tap, stream=shared, turn=streams.index(tap.stream)) if tap.stream in streams else tap

    set_taps(model, [moved(tap) for tap in taps(model)])


def _stacked(layers: list[Layer]) -> Layer:
    shifts = tuple(shift for layer in layers if layer.requant for shift in layer.requant.shifts)
    return replace(
        layers[0],
        weights=np.concatenate([layer.weights for layer in layers]),
        bias=np.concatenate([layer.bias for layer in layers]),
        bias_bits=max(layer.bias_bits for layer in layers),
        requant=layers[0].requant and replace(layers[0].requant, shifts=shifts),
    )
