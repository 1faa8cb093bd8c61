"""A design made of the stand-in cores in shell_cores.sv, and their arithmetic in NumPy."""

from pathlib import Path

import numpy as np

from fpnet.hw.boards import board
from fpnet.hw.design import CORES, RESULT, Core, Design
from fpnet.hw.driver.ports import core_ports
from fpnet.hw.shell import write_shell
from fpnet.hw.ship import write_shipped

DIGEST = "0123456789abcdef"
ORIGIN = {
    "preset": "compact",
    "data": 'my "data" $HOME [exit] {',
    "zones": ["Küche", "a\nb"],
    "input_scale": 2**-7,
}


def masks(tones):
    return (np.arange(tones) * 37 + 5).astype(np.uint8)


def stand_in(folder, tones=28, lanes=6, code_bytes=13):
    folder.mkdir(parents=True, exist_ok=True)
    sizes = f"localparam int TONES = {tones}, LANES = {lanes}, CODE_BYTES = {code_bytes};"
    cores = Path(__file__).with_name("shell_cores.sv").read_text()
    (folder / "fpnet_cores.sv").write_text(f"package stand_in;\n  {sizes}\nendpackage\n{cores}")
    (folder / "fpnet_masks.mem").write_text("".join(f"{mask:02x}\n" for mask in masks(tones)))
    ports, cycles = core_ports(tones, lanes, code_bytes), {"sta": tones + 1, "ap": tones + 64}
    memories = {"sta": [], "ap": ["fpnet_masks.mem"]}
    area = dict.fromkeys(("lut", "ff", "dsp", "bram36"), 0)
    cores = {
        name: Core(
            name, f"fpnet_{name}", ports[name], ["fpnet_cores.sv"], memories[name], cycles[name], tones, area
        )
        for name in CORES
    }
    design = Design(folder, cores, [8] * code_bytes, 0x8000_0123, DIGEST, DIGEST, board("zcu102"), 220)
    write_shell(design)
    design.save()
    return design


def expected(design, bfm_in):
    count, size = len(bfm_in), design.code_bytes
    dealt = np.arange(design.tones * design.lanes) % size
    code = (bfm_in.reshape(count, -1).astype(int) @ np.eye(size, dtype=int)[dealt]).astype(
        np.uint8, order="C"
    )
    bfm_out = code[:, dealt].reshape(bfm_in.shape) ^ masks(design.tones)[:, None]
    result = np.zeros(count, RESULT)
    result["score"], result["zone"] = code[:, :4].view("<u4")[:, 0], code[:, -2:].view("<u2")[:, 0]
    result["anomalous"] = result["score"] > design.threshold
    return {"bfm_in": bfm_in, "code": code, "bfm_out": bfm_out.astype(np.int8), "result": result}


def random_frames(design, count):
    shape = count, design.tones, design.lanes
    return expected(design, np.random.default_rng(0).integers(-128, 128, shape, dtype=np.int8))


def build_folder(root, name="build"):
    design = stand_in(root / "rtl")
    golden = random_frames(design, 12)
    write_shipped(design, golden, ORIGIN, root / name)
    return root / name, design, golden
