from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hls_export.request import Sizing
from fpnet.hw.boards import board
from fpnet.hw.sim.compare import expected_frames
from fpnet.hw.stitch import compile_cores
from tests.hw import tiny


def tiny_design(folder, spec, change=lambda network: None, prefix="fpnet", loadable=False):
    """A very small model, compiled for the ULX3S, and its golden frames."""
    threshold, target = tiny.compiled(folder, spec, change).design.threshold, board("ulx3s")
    (folder / "ulx3s").mkdir()
    sizing = Sizing(target.clock_mhz, "5us", loadable=loadable)
    design = compile_cores(folder, spec.code_bits, threshold, target, folder / "ulx3s", sizing, prefix)
    tones = tiny.inputs(spec, 8)
    return design, expected_frames(design, tones, run_reference(folder, tones))
