"""Orthonormal columns: `fpnet.model.fixed.orthonormal`."""

from fpnet.hls_export.ops.fixed.paced import Paced
from fpnet.hls_export.ops.fixed.stages import Stage, Stages
from fpnet.hls_export.ops.node import Parameters


class Orthonormalise(Paced):
    module = "fpnet_orthonormalise"

    def summary(self) -> str:
        return f"Makes the columns orthonormal: {self.work()}"

    def parameters(self) -> Parameters:
        return {"ANTENNAS": self.antennas, "STREAMS": self.columns, "GAP": self.gap, "DEPTH": self.depths[0]}

    def pipeline(self, stages: Stages) -> tuple[Stage, list[int]]:
        lanes = 2 * self.antennas
        whole = stages.normalise(self.columns, lanes)
        if self.columns == 2:
            bits = 17 + lanes.bit_length()
            gram = stages.dots(3, lanes, (9, 9), bits)
            residual = stages.dots(lanes, 3, (bits, 9), bits + 10) + stages.rescale(lanes, bits + 10, 9)
            whole += stages.hold(16 * lanes, gram) + stages.hold(8 * lanes, residual)
        return whole, [whole.cycles]
