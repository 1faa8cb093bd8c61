"""Folding: a search for the fastest spread of both cores over a budget, against the cost model.

It chooses, for each matrix, the cycles it may take a frame and the length of its DSP chains, and for each
vector between dense layers, the beats it is cut into. It starts from the best plan in which all matrices take
equally long, then changes one choice, or the cycles of one whole network, while that helps. Going over the
budget is cheap at first and then ever dearer, which lets resources move from one layer to another. Last it
jumps: it holds a network at another speed, or a vector at another width, and lets the rest settle round that.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from math import inf, log

from qonnx.core.modelwrapper import ModelWrapper

from fpnet.base.errors import FpnetError
from fpnet.hls_export.folding.dataflow import Dataflow
from fpnet.hls_export.folding.resources import Resources
from fpnet.hls_export.ops.matrix import Matrix
from fpnet.hls_export.ops.matrix_fold import LARGEST_TABLE_BITS, LONGEST_CHAIN, Fold, Shape, folds
from fpnet.hls_export.ops.node import Stream
from fpnet.hls_export.ops.operators import Largest

_AREA_PRICE = 0.2  # 1% more area must buy 0.2% less time
_OVERRUN_PRICES = (0.7, 1.5, 4, 100, 10_000)
_CHAINS = (1, 2, 3, 4, 6, 8, 12, LONGEST_CHAIN)
_CYCLE_CHOICES = sorted({round(1.12**power) for power in range(125)})
_NEARBY = 10  # choices of cycles tried to either side
_JUMP = 4  # and for a jump
_ADVICE = "Use fewer tones, antennas, streams or bits."

Plan = dict[tuple[str, str], int]
"""By (kind of choice, operator or stream): ("cycles", matrix), ("chain", matrix) and ("beats", vector)."""

Move = Sequence[tuple[str, str]]
"""Choices that change together."""


@dataclass(frozen=True)
class _Outcome:
    cost: float
    resources: Resources
    folds: dict[str, Fold]
    streams: dict[str, Stream]


@cache
def _fold(shape: Shape, cycles: int, chain: int) -> tuple[Fold, Resources] | None:
    """The smallest fold that takes about `cycles`, with chains no longer than `chain` if there is one."""
    options = folds(shape, max(1, cycles // shape.beats))
    short = [fold for fold in options if fold.chain <= chain] or options[:1]
    priced = [(fold, fold.resources()) for fold in short]
    return min(priced, key=lambda pair: pair[1].dsp * 100 + pair[1].lut, default=None)


class _Core:
    """Prices the plans for one core."""

    def __init__(self, model: ModelWrapper) -> None:
        self.flow = flow = Dataflow.of(model)
        self.matrices = {op.name: op for op in flow.operators if isinstance(op, Matrix)}
        self.fixed = sum(
            (op.resources() for op in flow.operators if op.name not in self.matrices), Resources()
        )
        self.names = [operator.name for operator in flow.operators]
        self.shape = cache(lambda name, source, output: self.matrices[name].shape(source, output))
        self.timing = cache(lambda index, *inputs: flow.operators[index].timing(inputs))
        self.price = cache(self._price)
        readers = {
            name: op for op, inputs in zip(flow.operators, flow.inputs, strict=True) for name in inputs
        }
        self.vectors = [
            stream
            for matrix in self.matrices.values()
            for stream in matrix.outputs
            if stream.beats == 1 and isinstance(readers.get(stream.name), Matrix | Largest)
        ]
        self.keys = [(kind, name) for name in self.matrices for kind in ("cycles", "chain")]
        self.keys += [("beats", stream.name) for stream in self.vectors]

    def _price(self, choices: tuple[int, ...]) -> _Outcome | None:
        """The cost is latency plus the longest that any stream or unit is busy, which bounds the interval."""
        flow, plan = self.flow, dict(zip(self.keys, choices, strict=True))
        streams = dict(flow.streams)
        for stream in self.vectors:
            beats = plan["beats", stream.name]
            streams[stream.name] = replace(stream, beats=beats, lanes=stream.lanes // beats)
        timings, chosen, resources = [], {}, self.fixed
        for index, (name, inputs, outputs) in enumerate(
            zip(self.names, flow.inputs, flow.outputs, strict=True)
        ):
            if name not in self.matrices:
                timings.append(self.timing(index, *(streams[stream] for stream in inputs)))
                continue
            shape = self.shape(name, streams[inputs[0]], streams[outputs[0]])
            found = _fold(shape, plan["cycles", name], plan["chain", name])
            if found is None or min(shape.in_beats, shape.out_beats) > 1:
                return None
            chosen[name], resources = found[0], resources + found[1]
            timings.append(found[0].timing)
        latency = flow.finished(flow.run(timings, streams))[0] + 1
        return _Outcome(latency + max(fold.cycles for fold in chosen.values()), resources, chosen, streams)

    def outcome(self, plan: Plan) -> _Outcome | None:
        return self.price(tuple(plan[key] for key in self.keys))


class _Search:
    def __init__(self, cores: Sequence[_Core], budget: Resources) -> None:
        self.cores, self.budget = cores, budget
        self.vectors = {stream.name: stream.lanes for core in cores for stream in core.vectors}
        tones = max(stream.beats for core in cores for stream in core.flow.streams.values())
        self.cycle_choices = sorted({*_CYCLE_CHOICES, *(tones * times for times in range(1, 65))})
        self.keys = [key for core in cores for key in core.keys]
        networks = defaultdict(list)
        for kind, name in self.keys:
            if kind == "cycles":
                networks[name.partition("_")[0]].append((kind, name))
        self.networks = [group for group in networks.values() if len(group) > 1]
        self.moves = [*self.networks, *([key] for key in self.keys)]

    def total(self, plan: Plan) -> tuple[float, Resources] | None:
        outcomes = [outcome for core in self.cores if (outcome := core.outcome(plan))]
        if len(outcomes) < len(self.cores):
            return None
        return sum(o.cost for o in outcomes), sum((o.resources for o in outcomes), Resources())

    def cost(self, plan: Plan, overrun_price: float = _OVERRUN_PRICES[-1]) -> float:
        if not (found := self.total(plan)):
            return inf
        shares = found[1].shares(self.budget).values()
        overrun = sum(log(max(share, 1)) for share in shares)
        return log(found[0]) + _AREA_PRICE * log(sum(shares)) + overrun_price * overrun

    def busy(self, plan: Plan, move: Move) -> float:
        """The cycles that the move's matrices really take: a small one cannot use all that it may."""
        folds = {
            name: fold for core in self.cores if (o := core.outcome(plan)) for name, fold in o.folds.items()
        }
        return max(folds[name].cycles if name in folds else inf for _, name in move)

    def variants(self, plan: Plan, move: Move, reach: int = _NEARBY) -> list[Plan]:
        kind, name = move[0]
        if kind == "beats":
            lanes = self.vectors[name]
            values: Sequence[int] = [beats for beats in range(1, lanes + 1) if lanes % beats == 0]
        elif kind == "chain":
            values = _CHAINS
        else:
            here = bisect_left(self.cycle_choices, min(max(plan[key] for key in move), self.busy(plan, move)))
            values = self.cycle_choices[max(0, here - reach) : here + reach + 1]
        return [plan | dict.fromkeys(move, value) for value in values]

    def descend(self, plan: Plan, overrun_prices: Sequence[float], held: Move = ()) -> Plan:
        """Make the best of each move in turn, but for the `held` choices, while that helps."""
        moves = [move for move in self.moves if set(move).isdisjoint(held)]
        for overrun_price in overrun_prices:
            cost, before = partial(self.cost, overrun_price=overrun_price), None
            while before != (before := cost(plan)):
                for move in moves:
                    plan = min([plan, *self.variants(plan, move)], key=cost)
        return plan

    def best(self) -> Plan:
        first = {"chain": LONGEST_CHAIN, "beats": 1}
        even = ({key: first.get(key[0], cycles) for key in self.keys} for cycles in self.cycle_choices)
        plan = self.descend(
            min(even, key=partial(self.cost, overrun_price=_OVERRUN_PRICES[0])), _OVERRUN_PRICES
        )
        for move in (*self.networks, *([key] for key in self.keys if key[0] == "beats")):
            jumps = {
                self.cost(jump): jump for jump in self.variants(plan, move, _JUMP)
            }  # one of each outcome
            for jump in jumps.values():
                settled = self.descend(
                    self.descend(jump, _OVERRUN_PRICES[2:], held=move), _OVERRUN_PRICES[-1:]
                )
                plan = min(plan, settled, key=self.cost)
        return plan


def fold(models: Sequence[ModelWrapper], budget: Resources, board: str) -> None:
    """Fold the cores in place, so that together they fit `budget`."""
    search = _Search([_Core(model) for model in models], budget)
    _check_tables(search.cores, board)
    best = search.best()
    outcomes = [outcome for core in search.cores if (outcome := core.outcome(best))]
    _check_fit(sum((outcome.resources for outcome in outcomes), Resources()), budget, board)
    for core, outcome in zip(search.cores, outcomes, strict=True):
        for operator in core.flow.operators:
            operator.reconnect(outcome.streams)
        for name, chosen in outcome.folds.items():
            core.matrices[name].set_fold(chosen)


def _check_tables(cores: Sequence[_Core], board: str) -> None:
    for matrix in (matrix for core in cores for matrix in core.matrices.values()):
        shape = matrix.shape(matrix.inputs[0], matrix.outputs[0])
        if not folds(shape, slices=1):
            most = min(LONGEST_CHAIN, shape.taps * shape.in_lanes) * LARGEST_TABLE_BITS // shape.w_bits
            raise FpnetError(
                f"The model does not fit the {board}: {matrix.name} has {matrix.layer.weights.size:,} "
                f"weights, and its tables hold about {most:,}. {_ADVICE}"
            )


def _check_fit(needed: Resources, budget: Resources, board: str) -> None:
    over = [
        f"{getattr(needed, kind):,.0f} {kind.upper()} of {getattr(budget, kind):,.0f}"
        for kind, share in needed.shares(budget).items()
        if share > 1
    ]
    if over:
        raise FpnetError(
            f"The model does not fit the {board}: the smallest fold found needs an estimated "
            f"{' and '.join(over)}. {_ADVICE}"
        )
