"""The shell's registers and flags: the source of the RTL's constants, the C header and the docs' table."""

from enum import IntEnum

IDS = {"sta": 0x5354_4101, "ap": 0x4150_0001}  # the name in ASCII, then the shell's version


class Described(IntEnum):
    """A number with what it means."""

    meaning: str

    def __new__(cls, value: int, meaning: str = "") -> "Described":
        member = int.__new__(cls, value)
        member._value_, member.meaning = value, meaning
        return member


class Register(Described):
    """Byte offsets."""

    ID = 0x00, "The core's name in ASCII, then the shell's version in the low byte"
    CONTROL = 0x04, "The CONTROL flags"
    DIGEST_LOW = 0x08, "The digest of the AP's networks; 0 in a loadable STA"
    DIGEST_HIGH = 0x0C, "The digest of the STA's encoder"
    THRESHOLD = 0x10, "The AP flags a score above this. The model's own after aresetn or a load"
    FRAMES = 0x14, "Records made, error records included"
    ERRORS = 0x18, "Error records made"
    LATENCY = 0x1C, "Cycles of the latest batch's first frame, from first beat to last at the core's ports"
    BATCH_CYCLES = 0x20, "Cycles of the latest batch, from first word to last at the shell's ports"
    ARCHITECTURE = 0x24, "The digest that a weights file must carry; 0 if the weights are fixed"
    STATUS = 0x28, "The STATUS flags"


WRITABLE = (Register.CONTROL, Register.THRESHOLD)


class Control(Described):
    RESET = 1, "While it is set, the streams, the core and the four counters are in reset"
    LOAD = 2, "The next batch is a weights file. It clears itself at the file's end"


class Status(Described):
    NO_WEIGHTS = 1, "The latest load was refused, or has not ended"
    LOADING = 2, "A load is awaited or under way"


class Record(Described):
    """Flags in a record's last byte."""

    TRUNCATED = 1, "The batch ended inside this frame"
    NO_WEIGHTS = 2, "The core holds no whole model, and the record's other bytes are zero"
