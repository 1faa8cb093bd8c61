"""The compiler's steps in order, from one core's streamlined graph to its folded operators."""

from dataclasses import dataclass, replace
from pathlib import Path

from qonnx.core.modelwrapper import ModelWrapper

from fpnet.hls_export.folding.dataflow import Dataflow
from fpnet.hls_export.folding.refusal import refusal, too_many_weights
from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.folding.sizing import Sizer
from fpnet.hls_export.folding.space import Space
from fpnet.hls_export.folding.speculate import speculated
from fpnet.hls_export.ops.fork import Fork
from fpnet.hls_export.ops.matrix import Matrix, place_tables
from fpnet.hls_export.ops.node import operators
from fpnet.hls_export.ops.stream import Stream
from fpnet.hls_export.passes.convert import convert
from fpnet.hls_export.passes.share import ShareBlocks
from fpnet.hls_export.request import Point, Request


@dataclass(frozen=True)
class Lowered:
    model: ModelWrapper
    flow: Dataflow
    cycles: int  # from the first beat taken to the last beat given
    interval: int  # from frame to frame; with a deadline, at most this
    resources: Resources  # estimated, with the shell
    table_image: bytes  # what the table bus carries to load these weights; empty if they are fixed


def lower_core(graph: Path, request: Request) -> Lowered:
    """Raises FpnetError if no design keeps the request's limits."""
    sizer = Sizer(forms(graph, request), request)
    if not (found := sizer.plan(sizer.goal)):
        raise refusal(sizer)
    interval = found.space.build(found.plan, found.goal.overlapped)
    flow = Dataflow.of(found.space.model)
    matrices = [operator for operator in flow.operators if isinstance(operator, Matrix)]
    image = place_tables(matrices) if request.loadable else b""
    cycles = found.space.latency(found.plan)
    return Lowered(found.space.model, flow, cycles, interval, flow.resources() + request.shell, image)


def sweep_core(graph: Path, request: Request) -> list[Point]:
    """Area against latency, fastest first, within the request's budget. Its deadline plays no part."""
    sizer = Sizer(forms(graph, request), request)
    if not (points := sizer.sweep()):
        raise refusal(sizer)
    return points


def forms(graph: Path, request: Request) -> list[Space]:
    """The equivalent networks of operators that the search may choose from."""
    streamlined = ModelWrapper(str(graph))
    name = streamlined.graph.input[0].name
    *_, beats, lanes = streamlined.get_tensor_shape(name)
    port = Stream(name, beats, lanes, streamlined.get_tensor_datatype(name).bitwidth())
    # FINN's clean-up sorts the nodes, which a loop through a shared block does not allow.
    plain = convert(streamlined, port, request.loadable).transform(ShareBlocks(), False, cleanup=False)
    _accept_at_once(plain, port)
    models = [model for model in (plain, speculated(plain)) if model]
    for operator in (operator for model in models for operator in operators(model)):
        operator.set_nodeattr("family", request.family.name)
    spaces = [Space(model, request.family) for model in models]
    if not (buildable := [space for space in spaces if not space.unbuildable()]):
        raise too_many_weights(request.core, spaces[0].unbuildable()[0])
    return buildable


def _accept_at_once(model: ModelWrapper, port: Stream) -> None:
    """A matrix takes a beat when it is done with it. A codeword must not wait that long at the port."""
    reader = next(operator for operator in operators(model) if port in operator.inputs)
    if port.beats == 1 and isinstance(reader, Matrix):
        held = replace(port, name=f"{port.name}_held")
        Fork.add(model, f"{port.name}_fork", [port], [held], first_lanes=[0], through=1)
        reader.reconnect({port.name: held})
