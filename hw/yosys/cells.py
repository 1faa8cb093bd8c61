"""What Yosys makes of each FPGA family: the command that maps to it, and its cells' sizes and timing."""

from dataclasses import dataclass
from typing import Literal

Resource = Literal["lut", "ff", "dsp", "bram36"]
RESOURCES: tuple[Resource, ...] = ("lut", "ff", "dsp", "bram36")


@dataclass(frozen=True)
class CellType:
    job: Literal["lut", "inverter", "carry", "multiplier", "lut_ram", "shift_register", "register", "clock"]
    outputs: tuple[str, ...]
    resource: Resource = "lut"
    size: float = 1
    chain_bits: int = 0  # of a carry cell
    carry_in: str = ""
    clocks: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()  # of a LUT RAM: how the names of its read address ports begin


@dataclass(frozen=True)
class Library:
    command: str  # Yosys's
    primitives: str  # the files that declare the cells which RTL may instantiate
    cells: dict[str, CellType]
    routable: bool = False  # by an open tool, whose timing then takes the place of the timing rule


def _lut_ram(luts: int) -> CellType:
    data = tuple(f"DO{port}" for port in "ABCDEFGH")
    return CellType("lut_ram", ("O", "SPO", "DPO", *data), size=luts, reads=("A", "DPRA"), clocks=("WCLK",))


_BLOCK_OUTPUTS = ("DOUTADOUT", "DOUTBDOUT", "DOUTPADOUTP", "DOUTPBDOUTP")
_BLOCK_CLOCKS = ("CLKARDCLK", "CLKBWRCLK")
_ULTRASCALE = {
    **{f"LUT{inputs}": CellType("lut", ("O",)) for inputs in range(1, 7)},
    "LUT6_2": CellType("lut", ("O5", "O6")),
    "INV": CellType("inverter", ("O",)),
    **dict.fromkeys(("MUXF7", "MUXF8", "MUXF9"), CellType("lut", ("O",), size=0)),
    "CARRY4": CellType("carry", ("O", "CO"), size=0, chain_bits=4, carry_in="CI"),
    **dict.fromkeys(("SRL16E", "SRLC32E"), CellType("shift_register", ("Q", "Q31"), clocks=("CLK",))),
    **dict.fromkeys(("RAM32M16", "RAM64M8", "RAM32X16DR8", "RAM64X8SW"), _lut_ram(8)),
    **dict.fromkeys(("RAM32M", "RAM64M"), _lut_ram(4)),
    **{f"RAM{words}X1S": _lut_ram(max(1, words // 64)) for words in (32, 64, 128, 256, 512)},
    **{f"RAM{words}X1D": _lut_ram(max(1, words // 64) * 2) for words in (32, 64, 128, 256)},
    **dict.fromkeys(("FDRE", "FDSE", "FDCE", "FDPE"), CellType("register", ("Q",), "ff", clocks=("C",))),
    "DSP48E2": CellType("multiplier", ("P", "PCOUT"), "dsp", clocks=("CLK",)),
    "RAMB18E2": CellType("register", _BLOCK_OUTPUTS, "bram36", 0.5, clocks=_BLOCK_CLOCKS),
    "RAMB36E2": CellType("register", _BLOCK_OUTPUTS, "bram36", 1, clocks=_BLOCK_CLOCKS),
    **dict.fromkeys(("IBUF", "IBUFDS", "BUFG", "MMCME4_BASE"), CellType("clock", (), size=0)),
}

_ECP5 = {
    "LUT4": CellType("lut", ("Z",)),
    **dict.fromkeys(("PFUMX", "L6MUX21"), CellType("lut", ("Z",), size=0)),
    "CCU2C": CellType("carry", ("S0", "S1", "COUT"), size=2, chain_bits=2, carry_in="CIN"),
    "TRELLIS_DPR16X4": CellType("lut_ram", ("DO",), size=6, reads=("RAD",), clocks=("WCK",)),
    "TRELLIS_FF": CellType("register", ("Q",), "ff", clocks=("CLK",)),
    "MULT18X18D": CellType("multiplier", tuple(f"P{bit}" for bit in range(36)), "dsp"),
    "DP16KD": CellType(
        "register",
        tuple(f"DO{p}{bit}" for p in "AB" for bit in range(18)),
        "bram36",
        0.5,
        clocks=("CLKA", "CLKB"),
    ),
    "EHXPLLL": CellType("clock", (), size=0),
}

LIBRARIES = {
    "ultrascale+": Library(
        "synth_xilinx -family xcup -flatten -noiopad -noclkbuf -nowidelut",
        "+/xilinx/cells_sim.v +/xilinx/cells_xtra.v",
        _ULTRASCALE,
    ),
    "ecp5": Library(
        "synth_lattice -family ecp5 -nowidelut", "+/lattice/cells_bb_ecp5.v", _ECP5, routable=True
    ),
}
