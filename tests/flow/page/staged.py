"""Run folders of any size and in any state, with networks that give the answers a test asks for."""

from dataclasses import asdict, replace

import numpy as np
import onnx
import onnx.parser

from fpnet.base.files import write_json
from fpnet.flow.deployed import Exported
from fpnet.flow.run import staleness
from fpnet.flow.run.folder import FORMAT, RECORD, Record, Run, stage_files
from fpnet.flow.settings import Settings
from fpnet.model import metrics
from fpnet.model.lanes import from_port
from fpnet.wifi.bfm import standard_form

THRESHOLD = 40

# The AP reads its answers from tone 0: the zone as two digits of base 16, then the score.
# Its BFM is the original negated, which is the same beam.
_HEADER = '<ir_version: 8, opset_import: ["" : 17]>'
_STA = "sta (int8[N, T, L] bfm) => (int8[N, T, L] code) { code = Identity(bfm) }"
_AP = """ap (int8[N, T, L] code) => (int8[N, T, L] bfm, int64[N] zone, int64[N] score)
<int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64 base = {16}> {
    bfm = Neg(code)
    wide = Cast<to = 7>(code)
    tone = Gather<axis = 1>(wide, zero)
    high = Gather<axis = 1>(tone, zero)
    low = Gather<axis = 1>(tone, one)
    score = Gather<axis = 1>(tone, two)
    upper = Mul(high, base)
    zone = Add(upper, low)
}"""
LATENCY = {
    "clock_mhz": 220,
    "sta_cycles": 20,
    "ap_cycles": 200,
    "decoder_cycles": 100,
    "head_cycles": 50,
    "adblock_cycles": 199,
    "total_cycles": 220,
    "interval_cycles": 64,
    "timeline": {
        "sta": {"encoder_dense": [0, 19]},
        "ap": {"adblock_conv": [100, 199], "block_conv0": [50, 99], "head": [0, 49]},
    },
    "roles": {
        "sta": {"encoder_dense": "encoder"},
        "ap": {"adblock_conv": "adblock", "block_conv0": "decoder", "head": "head"},
    },
}


def bfms(shape):
    """The smooth channel that every frame has beyond tone 0."""
    tones, antennas, streams = shape
    turns = np.linspace(0, 1, tones)[:, None, None] * np.arange(antennas * streams).reshape(antennas, streams)
    return standard_form(np.exp(1j * turns))


def _frames(shape, zone, score):
    v = np.repeat(bfms(shape)[None], len(zone), axis=0)
    answers = np.zeros((len(zone), 1, 2 * shape[1] * shape[2]), np.int8)
    answers[:, 0, :3] = np.transpose([zone // 16, zone % 16, score])
    v[:, :1] = from_port(answers, shape[2])
    return v


def resources(dsp=252, levels=5):
    small = {"lut": 100, "ff": 10, "dsp": 0, "bram36": 0.5}
    networks = {"decoder": small | {"dsp": dsp}, "streams": small, "shell": small}
    total = {kind: sum(sizes[kind] for sizes in networks.values()) for kind in small}
    path = {"levels": levels, "start": "core.from[0]", "end": "core.to[1]"}
    own = total | {"logic_levels": levels, "deepest_path": path, "networks": networks}
    return {"resources": {"sta": own, "ap": own}}


def record(folder, stage, report, failure=None):
    """Make the stage's files current, as they are now."""
    run = Run.open(folder)
    (folder / stage).mkdir(exist_ok=True)
    inputs, files = staleness.inputs(run, stage, read_captures=False), stage_files(folder / stage)
    made = Record(inputs, "of the code", {"fpnet": "1.2.3"}, report, failure, files, FORMAT)
    write_json(folder / stage / RECORD, asdict(made))


def amend(folder, stage, **changes):
    write_json(folder / stage / RECORD, asdict(replace(Run.open(folder).record(stage), **changes)))


def staged(
    folder,
    names=("door", "desk"),
    truth=(0, 0, 0, 0, 1, 1),
    predicted=(0, 0, 0, 1, 1, 1),
    scores=(10, 20, 20, 40, 41, 30),
    outside=(25, 40, 60, 90),
    shape=(16, 2, 1),
    data="/home/someone/lab",
):
    """A run that has passed every stage but Vivado's."""
    truth, predicted, scores, outside = (np.array(x, np.int64) for x in (truth, predicted, scores, outside))
    for stage in "train", "outside", "export", "rtl":
        (folder / stage).mkdir(parents=True)
    Run(folder, Settings(data=data)).save()

    test = _frames(shape, predicted, scores)
    np.savez(folder / "train/frames.npz", validation=test, test=test, zone=truth)
    write_json(folder / "train/curves.json", {"Codec": [3.0, 2.0, 0.5], "Head": [5.0, 0.1], "Short": [0.0]})
    trained = {
        "model": {"preset": "compact", "seed": 0, "schedule": "default"},
        "data": {"path": data, "simulated": not data, "shape": shape, "zones": len(names)},
        "quality": {"split": "time", "float": {"sgcs": 0.99, "accuracy": 0.9}},
    }
    trained["data"]["frames"] = {"test": len(test)}
    record(folder, "train", trained)

    np.save(folder / "outside/frames.npy", _frames(shape, 0 * outside, outside) if len(outside) else test[:0])
    source = f"{data}-hall" if data and len(outside) else None
    record(folder, "outside", {"data": {"outside": source, "frames": {"outside": len(outside)}}})

    port = f"{shape[0]}, {2 * shape[1] * shape[2]}"
    for core, graph in ("sta", _STA), ("ap", _AP):
        onnx.save(
            onnx.parser.parse_model(_HEADER + graph.replace("T, L", port)), folder / f"export/{core}.onnx"
        )
    Exported(list(names), list(shape), [5] * 20, THRESHOLD).save(folder / "export")
    anomaly = metrics.detection(scores, outside if len(outside) else None, THRESHOLD)
    quality = {"feedback_bits": 100, "sgcs": 0.9876, "accuracy": float(np.mean(truth == predicted))}
    quality["anomaly"] = anomaly | {"threshold": THRESHOLD}
    record(folder, "export", {"quality": quality, "export": {"frames": len(test), "brevitas_mismatches": 0}})

    (folder / "rtl/fpnet_ap.sv").write_text("module fpnet_ap; endmodule\n")
    record(folder, "rtl", {"compile": {"target": "zcu102", "digest": "0123456789abcdef"}})
    record(folder, "verify", {"latency": LATENCY, "verify": {"frames": 2048, "mismatches": 0}})
    record(folder, "shell", {"shell": {"frames": 16, "mismatches": 0, "sta_cycles": 22, "ap_cycles": 209}})
    record(folder, "synth", resources())
    return folder
