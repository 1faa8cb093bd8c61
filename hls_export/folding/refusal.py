"""Why a core has no design, and the nearest settings that give one. Each of those has been planned."""

from dataclasses import replace

from fpnet.base.errors import FpnetError
from fpnet.hls_export.folding.goal import UNLIMITED, Goal
from fpnet.hls_export.folding.resources import KINDS
from fpnet.hls_export.folding.sizing import FOREVER, Found, Sizer
from fpnet.hls_export.ops.matrix_fold import LARGEST_TABLE_BITS, LONGEST_CHAIN

_UNITS = {"lut": "LUTs", "ff": "flip-flops", "dsp": "DSPs", "bram36": "BRAM36"}
_SMALLER_MODEL = "Use fewer tones, antennas, streams or bits, or a smaller NETWORK."


def too_many_weights(core: str, layer: str) -> FpnetError:
    return FpnetError(
        f"The {core.upper()} cannot be built: the weights of {layer} need more than the {LONGEST_CHAIN} "
        f"tables of {LARGEST_TABLE_BITS:,} bits that a layer can have. {_SMALLER_MODEL}"
    )


def refusal(sizer: Sizer) -> FpnetError:
    request = sizer.request
    asked = replace(sizer.goal, deadline=FOREVER) if sizer.goal.deadline is None else sizer.goal
    on_board = replace(asked, budget=request.available or request.budget)
    remedies = []
    if later := sizer.soonest(asked):
        remedies.append(f"DEADLINE={request.core}={later[0]}")
    if budget := _larger_budget(sizer, asked, on_board):
        remedies.append(budget)
    if not remedies and (later := sizer.soonest(on_board)):  # both must give
        deadline = later[1].goal.deadline
        budget = _larger_budget(sizer, replace(asked, deadline=deadline), later[1].goal)
        remedies.append(f"DEADLINE={request.core}={later[0]} {budget or ''}".strip())
    advice = f"The nearest that works: {', or '.join(remedies)}" if remedies else _SMALLER_MODEL
    return FpnetError(f"{_cause(sizer, asked, on_board)} {advice}")


def _cause(sizer: Sizer, asked: Goal, on_board: Goal) -> str:
    request, core = sizer.request, sizer.request.core.upper()
    within = "" if request.deadline_us is None else f" within {request.deadline_us:g} us"
    if not (free := sizer.nearest(replace(asked, budget=UNLIMITED))).fits:
        return (
            f"The {core} cannot finish{within}, which is {asked.deadline:,} cycles at "
            f"{request.clock_mhz:g} MHz: on a chip of any size it takes {free.outcome.cycles:,}."
        )
    over = _over(asked, _least_over(sizer, asked, on_board))
    amounts = (
        f"{used:,.10g} {_UNITS[kind]} of {getattr(asked.budget, kind):,.10g}" for kind, used in over.items()
    )
    limit = f"the {request.board}" if asked.budget == on_board.budget else "its budget"
    return f"The {core} does not fit {limit}{within}: with its shell it needs {' and '.join(amounts)}."


def _larger_budget(sizer: Sizer, asked: Goal, on_board: Goal) -> str | None:
    if asked.budget == on_board.budget or not sizer.nearest(on_board).fits:
        return None
    for found in (_least_over(sizer, asked, on_board), sizer.nearest(on_board)):
        raised = _over(asked, found)
        if raised and sizer.nearest(replace(asked, budget=replace(asked.budget, **raised))).fits:
            return "BUDGET=" + ",".join(
                f"{sizer.request.core}.{kind}={used:.10g}" for kind, used in raised.items()
            )
    return None


def _least_over(sizer: Sizer, asked: Goal, on_board: Goal) -> Found:
    """The design that is on time and least over the budget."""
    in_any_area = replace(asked, budget=UNLIMITED)
    designs = map(sizer.nearest, (asked, on_board, in_any_area))
    on_time = (found for found in designs if not in_any_area.overrun(found.outcome))
    return min(on_time, key=lambda found: (on_board.overrun(found.outcome), asked.overrun(found.outcome)))


def _over(goal: Goal, found: Found) -> dict[str, float]:
    """What the design needs of each resource that the goal has too little of."""
    needs = goal.needs(found.outcome)
    return {kind: getattr(needs, kind) for kind in KINDS if getattr(needs, kind) > getattr(goal.budget, kind)}
