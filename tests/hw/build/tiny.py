from fpnet.hls_export.frontend.runtime import run_reference
from fpnet.hw.sim.compare import expected_frames
from tests.hls_export import networks


def tiny_design(folder, target, seed=4):
    """A small random network, compiled, and its golden frames."""
    spec = networks.drawn_spec(seed)
    design = networks.compile_to_rtl(networks.export(spec, folder), folder, target)
    bfm = networks.random_bfms(spec, 8)
    return design, expected_frames(design, bfm, run_reference(folder, bfm))
