"""Phase alignment: `fpnet.model.fixed.align`."""

from fpnet.hls_export.ops.fixed.paced import Paced
from fpnet.hls_export.ops.fixed.stages import Stage, Stages
from fpnet.hls_export.ops.node import Parameters


class Align(Paced):
    module = "fpnet_align"

    def summary(self) -> str:
        return f"Rotates each column to follow the tone before: {self.work()}"

    def parameters(self) -> Parameters:
        shape = {"TONES": self.inputs[0].beats, "ANTENNAS": self.antennas, "STREAMS": self.columns}
        return {**shape, "GAP": self.gap, "DEPTH": self.depths[0]}

    def pipeline(self, stages: Stages) -> tuple[Stage, list[int]]:
        antennas, columns = self.antennas, self.columns
        lanes = 2 * antennas * columns
        neighbours = stages.dots(2 * columns, 2 * antennas, (8, 8), 16 + antennas.bit_length())
        phase = stages.logic(3, lut=150, ff=50) * columns
        rotation = stages.dots(lanes, 2, (9, 8), 16) + stages.logic(0, lut=10 + 9 * lanes, ff=8 * lanes)
        whole = stages.hold(8 * lanes, neighbours + phase) + rotation
        return whole, [whole.cycles]
