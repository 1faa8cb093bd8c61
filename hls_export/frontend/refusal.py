"""How the compiler turns down a graph that it cannot compute exactly."""

from math import frexp
from typing import Any

from onnx import NodeProto, helper

from fpnet.base.errors import FpnetError


def refusal(node: NodeProto, reason: str) -> FpnetError:
    return FpnetError(f"Cannot compile node {node.name} ({node.op_type}): {reason}")


def attribute(node: NodeProto, name: str, default: Any = None) -> Any:
    found = [helper.get_attribute_value(each) for each in node.attribute if each.name == name]
    if not found:
        return default
    return found[0].decode() if isinstance(found[0], bytes) else found[0]


def require_attribute(node: NodeProto, name: str, wanted: Any, default: Any) -> None:
    """`default` is what the operator takes if the node does not say."""
    if (value := attribute(node, name, default)) != wanted:
        raise refusal(node, f"it has {name} = {value}, and only {wanted} is supported")


def exponent_of(node: NodeProto, scale: float, what: str = "scale") -> int:
    """The n of scale = 2**n."""
    mantissa, exponent = frexp(scale)
    if mantissa != 0.5:
        raise refusal(node, f"its {what}, {scale:g}, is no power of two")
    return exponent - 1
