"""Forks, so that each stream has one reader, which takes all its lanes."""

from collections import defaultdict
from dataclasses import dataclass, replace

from fpnet.hls_export.ops.fork import Fork
from fpnet.hls_export.ops.node import Operator, operators
from fpnet.hls_export.ops.stream import Stream
from fpnet.hls_export.passes.conversion import Conversion


@dataclass(frozen=True)
class _Read:
    reader: Operator | None  # None for a port of the core
    stream: Stream
    first_lane: int


def insert_forks(conversion: Conversion, results: list[Stream]) -> list[Stream]:
    """`results` go to the core's ports. Returns the streams that do so afterwards."""
    wanted: list[tuple[Operator | None, Stream]] = [
        *((operator, stream) for operator in operators(conversion.hardware) for stream in operator.inputs),
        *((None, stream) for stream in results),
    ]
    reads: dict[Stream, list[_Read]] = defaultdict(list)
    for reader, stream in wanted:
        whole, first_lane = conversion.parts.get(stream, (stream, 0))
        reads[whole].append(_Read(reader, stream, first_lane))

    to_ports = {}
    for whole, its_reads in reads.items():
        if [read.stream for read in its_reads] == [whole]:
            continue
        copies = []
        for read in its_reads:
            copy = replace(read.stream, name=f"{whole.name}_to_{read.reader.name if read.reader else 'port'}")
            copies.append(copy)
            if read.reader:
                read.reader.reconnect({read.stream.name: copy})
            else:
                to_ports[read.stream] = copy
        first_lanes, through = [read.first_lane for read in its_reads], int(whole == conversion.port)
        Fork.add(
            conversion.hardware,
            f"{whole.name}_fork",
            [whole],
            copies,
            first_lanes=first_lanes,
            through=through,
        )
    return [to_ports.get(stream, stream) for stream in results]
