"""FPGA families, as the compiler sees them."""

import re
from dataclasses import dataclass

from fpnet.base.errors import FpnetError


@dataclass(frozen=True)
class Family:
    name: str
    parts: str  # a pattern for the start of its part numbers
    multiplier_bits: tuple[int, int]  # of the two signed operands, the wider first
    cascade_bits: int  # of the sum that one multiplier hands to the next
    product_stage: bool  # whether a multiply and its add need a cycle each
    lut_inputs: int
    lut_scale: float  # its LUTs for the logic and adders of one LUT on UltraScale+
    lut_ram: tuple[tuple[int, int, int], ...]  # the words, bits and LUTs of each kind of cell
    block_ram: tuple[tuple[int, int], ...]  # the words and bits that half a BRAM36 can hold
    fastest_mhz: float  # that the operators' pipelines are cut for


_18_KBIT = ((512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1))

ULTRASCALE_PLUS = Family(
    name="ultrascale+",
    parts=r"x[caq](zu\d+|[kva]u\d+p|k2[46])",
    multiplier_bits=(27, 18),
    cascade_bits=48,
    product_stage=False,
    lut_inputs=6,
    lut_scale=1,
    lut_ram=((32, 14, 8), (64, 7, 8)),
    block_ram=_18_KBIT,
    fastest_mhz=220,
)
ECP5 = Family(
    name="ecp5",
    parts=r"lfe5u",
    multiplier_bits=(18, 18),
    cascade_bits=48,
    product_stage=True,
    lut_inputs=4,
    lut_scale=1.45,
    lut_ram=((16, 4, 6),),
    block_ram=_18_KBIT,
    fastest_mhz=125,
)
FAMILIES = {family.name: family for family in (ULTRASCALE_PLUS, ECP5)}


def family_of_part(part: str) -> Family:
    for family in FAMILIES.values():
        if re.match(family.parts, part.strip(), re.IGNORECASE):
            return family
    raise FpnetError(
        f"The part {part!r} is of no family that fpnet supports. It supports AMD's UltraScale+, such as "
        "xczu9eg-ffvb1156-2-e, and Lattice's ECP5, such as LFE5U-85F-6BG381C."
    )
