"""The cycles and the area of the stages that steps are made of. It mirrors rtl/fixed/fpnet_fixed_pkg.sv."""

from collections.abc import Collection
from dataclasses import dataclass
from math import ceil

from fpnet.hls_export.family import Family
from fpnet.hls_export.folding.resources import Resources, multiplexer
from fpnet.hls_export.ops.matrix_fold import sum_stages

_MOST_DIRECT_TERMS = 6


@dataclass(frozen=True)
class Stage:
    cycles: int
    resources: Resources

    def __add__(self, later: Stage) -> Stage:
        return Stage(self.cycles + later.cycles, self.resources + later.resources)

    def __mul__(self, copies: int) -> Stage:
        """Side by side."""
        return Stage(self.cycles, self.resources * copies)


def _steps_for(count: int, gap: int) -> int:
    return ceil(count / ceil(count / gap))


@dataclass(frozen=True)
class Stages:
    """For a tone every `gap` cycles. LUT counts are fitted to Yosys, for LUTs of six inputs."""

    family: Family
    gap: int

    def logic(self, cycles: int, lut: float, ff: float = 0) -> Stage:
        return Stage(cycles, Resources(lut * (1 if self.family.lut_inputs >= 6 else 2.2), ff))

    def hold(self, width: int, past: Stage) -> Stage:
        """`past`, with a value carried beside it."""
        if self.gap > 1:
            return past + self.logic(0, lut=2, ff=width * ceil(past.cycles / self.gap))
        if self.family.lut_inputs >= 6 and past.cycles > 3:  # in shift-register LUTs
            return past + self.logic(0, lut=width, ff=width)
        return past + self.logic(0, lut=0, ff=width * past.cycles)

    def dots(
        self, outputs: int, terms: int, operand_bits: tuple[int, int], bits: int, unread: Collection[int] = ()
    ) -> Stage:
        """Synthesis drops the multipliers that serve only `unread` outputs."""
        term_steps = _steps_for(terms, self.gap)
        out_steps = _steps_for(outputs, self.gap // term_steps)
        each = ceil(terms / term_steps)
        adders = len(
            {output % ceil(outputs / out_steps) for output in range(outputs) if output not in unread}
        )
        multipliers = adders * each
        if self.gap == 1 and terms <= _MOST_DIRECT_TERMS:
            split_adder = terms > 4 and bits > 32
            lut = adders * bits * max(0.3, 1.7 * terms - 2.3)
            stage = self.logic(2 + split_adder, lut, ff=(multipliers + adders) * bits)
        else:
            steps = term_steps * out_steps
            lut = (
                12
                + adders * bits * (1.3 * (each - 1) + (term_steps > 1) + 0.3)
                + multipliers * 6 * (steps > 1)
            )
            ff = multipliers * (sum(operand_bits) + bits) + 2 * outputs * bits
            selectors = multipliers * 0.78 * multiplexer(self.family, sum(operand_bits), steps)
            stage = self.logic(steps + 4 + sum_stages(each), lut, ff) + Stage(0, Resources(lut=selectors))
        blocks = ceil(max(operand_bits) / self.family.multiplier_bits[0])
        return stage + Stage(0, Resources(dsp=multipliers * blocks))

    def serial(self, lanes: int, bits: int, unit: Stage) -> Stage:
        """Lanes take turns in copies of `unit`."""
        steps = _steps_for(lanes, self.gap)
        units = ceil(lanes / steps)
        selectors = Resources(
            lut=8 * (steps > 1) + units * multiplexer(self.family, bits, steps), ff=units * bits
        )
        return Stage(steps, selectors) + unit * units

    def rescale(self, lanes: int, in_bits: int, out_bits: int) -> Stage:
        shifter = self.logic(2, lut=14 + 3 * out_bits)
        length = self.logic(0, lut=in_bits * (1 + lanes / 3), ff=2 * lanes * out_bits)
        return self.serial(lanes, in_bits, shifter) + length

    def normalise(self, columns: int, lanes: int) -> Stage:
        """Up to the cycle in which the result leaves the output FIFO."""
        power_bits = 16 + lanes.bit_length()
        point = (power_bits - 1) // 2
        gain = self.dots(columns, lanes, (9, 9), power_bits) + self.logic(1, lut=150, ff=17) * columns
        scaling = self.dots(columns * lanes, 1, (point + 8, 9), point + 9)
        return self.hold(9 * columns * lanes, gain) + scaling + self.logic(0, lut=9 * columns * lanes)
