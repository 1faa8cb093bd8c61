"""From channel estimates to the BFM and, as a second output, their levels: `fpnet.model.fixed.svd`."""

from fpnet.hls_export.ops.fixed.paced import Paced
from fpnet.hls_export.ops.fixed.stages import Stage, Stages
from fpnet.hls_export.ops.node import Parameters


class Svd(Paced):
    module = "fpnet_svd"

    @property
    def receivers(self) -> int:
        return self.inputs[0].lanes // (2 * self.antennas)

    def summary(self) -> str:
        return (
            f"The singular vectors of each tone{' and its levels' if self.outputs[1:] else ''}: {self.work()}"
        )

    def parameters(self) -> Parameters:
        shape = {"RECEIVERS": self.receivers, "ANTENNAS": self.antennas, "STREAMS": self.columns}
        return {**shape, "OUTPUTS": len(self.outputs), "GAP": self.gap, "DEPTH": self.depths}

    def pipeline(self, stages: Stages) -> tuple[Stage, list[int]]:
        lanes, columns, receivers = 2 * self.antennas, self.columns, self.receivers
        if receivers == 1:
            weights, exact_bits = stages.logic(0, lut=0), 17
            exact = stages.logic(1, lut=8 * lanes, ff=17 * lanes)
        else:
            weights, exact_bits = stages.hold(32 * lanes, _eigenvectors(stages, lanes, columns)), 30
            exact = stages.dots(columns * lanes, 4, (16, 14), exact_bits)
        last_imaginary = range(lanes - 1, columns * lanes, lanes)
        bfm = (
            weights
            + exact
            + stages.rescale(lanes, exact_bits, 10) * columns
            + stages.dots(columns * lanes, 2, (10, 10), 21, unread=last_imaginary)
            + stages.rescale(lanes, 21, 9) * columns
            + stages.normalise(columns, lanes)
        )
        if len(self.outputs) == 1:
            return bfm, [bfm.cycles]
        entries = receivers * lanes // 2
        levels = stages.dots(entries, 2, (16, 16), 32) + stages.serial(entries, 32, stages.logic(3, 60, 60))
        return bfm + levels, [bfm.cycles, weights.cycles + levels.cycles + 1]


def _eigenvectors(stages: Stages, lanes: int, columns: int) -> Stage:
    bits = 31 + lanes.bit_length()
    gram = stages.dots(4, lanes, (16, 16), bits) + stages.logic(1, lut=bits, ff=3 * bits)
    root = stages.dots(1, 3, (12, 12), 24) + stages.logic(1, lut=100, ff=10)
    choice = stages.logic(1, lut=40 + 50 * columns, ff=56 * columns)
    return gram + stages.rescale(3, bits + 1, 12) + stages.hold(36, root) + choice
