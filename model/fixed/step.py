"""What makes a torch function a fixed-function step: it is exported as one node, whose body is its own trace.

So training, Brevitas and the ONNX reference all run one definition. A step holds whole numbers in floats that
are wide enough to be exact, and keeps to operators that ONNX has.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import torch
from torch import Tensor

DOMAIN = "local"  # QONNX would take the name of a Python package for a registry of its own operators

Step = Callable[..., Tensor]
"""Takes tensors by position and whole-number attributes by keyword."""

STEPS: dict[str, Step] = {}
"""By the type of their node."""


def fixed_step(op_type: str) -> Callable[[Step], Step]:
    """The step's result gets the float type of its first input."""

    def register(function: Step) -> Step:
        @wraps(function)
        def step(*tensors: Tensor, **attributes: Any) -> Tensor:
            if torch.jit.is_tracing():  # type: ignore[attr-defined]
                return _as_one_node(op_type, tensors, attributes)
            return function(*tensors, **attributes).to(tensors[0].dtype)

        STEPS[op_type] = function
        return step

    return register


def _as_one_node(op_type: str, tensors: tuple[Tensor, ...], attributes: dict[str, Any]) -> Tensor:
    shape: list[int] = []

    class Node(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, *inputs: Tensor) -> Tensor:
            result = STEPS[op_type](*inputs, **attributes).to(inputs[0].dtype)
            shape[:] = sizes(result)
            return result

        @staticmethod
        def symbolic(graph: Any, *inputs: Any) -> Any:
            typed = {f"{name}_i": value for name, value in attributes.items()}
            node = graph.op(f"{DOMAIN}::{op_type}", *inputs, **typed)
            return node.setType(inputs[0].type().with_sizes(shape))

    return Node.apply(*tensors)


def sizes(x: Tensor) -> list[int]:
    """The shape as plain numbers, which a trace holds as constants."""
    return [int(size) for size in x.shape]
