"""The fixed steps at random shapes and paces, for the operators' bench. Torch gives the results."""

import numpy as np
import torch

from fpnet.hls_export.ops.fixed.align import Align
from fpnet.hls_export.ops.fixed.compand import Compand
from fpnet.hls_export.ops.fixed.orthonormalise import Orthonormalise
from fpnet.hls_export.ops.fixed.saturate import Saturate
from fpnet.hls_export.ops.fixed.svd import Svd
from fpnet.hls_export.ops.fixed.trellis import TrellisDecode, TrellisEncode
from fpnet.model.fixed import trellis
from fpnet.model.fixed.align import align_lanes
from fpnet.model.fixed.compander import compress_values, expand_fields
from fpnet.model.fixed.fields import saturate_fields
from fpnet.model.fixed.levels import levels
from fpnet.model.fixed.orthonormal import orthonormalise_lanes
from fpnet.model.fixed.svd import svd_lanes
from tests.model.fixed.inputs import awkward, awkward_csi, gaussian, smooth_bfms

FRAMES, TONES = 8, 5


def _given(draw, values, bits):
    return draw.given(draw.stream(*values.shape[1:], bits), values.astype(np.int64))


def _result(draw, step, x, bits=8, **attributes):
    return _given(draw, step(torch.tensor(x).float(), **attributes).numpy(), bits)


def _paced(draw, kind, source, outputs, streams):
    """Seeds take turns at full rate, the slowest pace, and one between."""
    operator = kind.add(draw.model, draw.name, [source], outputs, columns=streams)
    options = operator.options([source], outputs)
    operator.choose(options[(0, -1, draw(1, len(options) - 2))[draw.seed % 3]].fold)
    return operator


def _bfm_step(draw, kind, step):
    antennas, streams = (
        [(3, 1), (2, 2), (4, 2), (2, 2), (8, 2)][draw.seed] if draw.seed < 5 else (draw(2, 8), draw(1, 2))
    )
    turning = smooth_bfms(draw.rng, FRAMES, 1, antennas, streams).astype(float).view(complex)
    turning = turning * np.exp(1j * np.angle(gaussian(draw.rng, FRAMES, TONES, 1)))
    x = [
        awkward(draw.rng, FRAMES, TONES, 2 * antennas * streams),
        np.rint(turning.view(float)).clip(-128, 127),
    ]
    x = np.concatenate(x)
    return _paced(draw, kind, _given(draw, x, 8), [_result(draw, step, x, streams=streams)], streams)


def align(draw):
    return _bfm_step(draw, Align, align_lanes)


def orthonormalise(draw):
    return _bfm_step(draw, Orthonormalise, orthonormalise_lanes)


def svd(draw):
    receivers = 1 if draw.seed % 4 == 2 else 2
    antennas, streams = draw(2, 3 if draw.seed < 3 else 8), 1 + (draw.seed % 2)
    x = awkward_csi(draw.rng, 2 * FRAMES, TONES, receivers, antennas)
    source = _given(draw, x, 16)
    outputs = [_result(draw, svd_lanes, x, receivers=receivers, streams=streams)]
    if draw.seed % 4 != 3:
        outputs.append(_result(draw, levels, x))
    return _paced(draw, Svd, source, outputs, streams)


def _fields(draw, kind, step, widths, x, in_bits, out_bits, **attributes):
    y = step(torch.tensor(x).float(), bits=widths).numpy()
    streams = [_given(draw, x[:, None], in_bits)], [_given(draw, y[:, None], out_bits)]
    return kind.add(draw.model, draw.name, *streams, bits=widths, **attributes)


def _every_value(bits, fields):
    return np.arange(-(2 ** (bits - 1)), 2 ** (bits - 1))[:, None].repeat(fields, 1)


def saturate(draw):
    bits = draw(3, 6)
    widths = draw.rng.permutation(np.arange(1, bits + 1)).tolist()
    return _fields(draw, Saturate, saturate_fields, widths, _every_value(bits, bits), bits, bits)


def compand(draw):
    bits = 8 if draw.seed < 2 else draw(2, 7)
    widths = draw.rng.permutation(np.arange(1, bits + 1)).tolist()
    if draw.seed % 2 == 0:
        return _fields(draw, Compand, compress_values, widths, _every_value(8, bits), 8, bits)
    half = 2 ** (np.array(widths) - 1)
    fields = _every_value(bits, bits).clip(-half, half - 1)
    return _fields(draw, Compand, expand_fields, widths, fields, bits, 8, expand=1)


def _trellis_widths(draw):
    """Several blocks, the last one cut short; or less than one."""
    return np.sort(draw.rng.integers(1, 7, 7 if draw.seed else 95))[::-1].tolist()


def trellis_encode(draw):
    widths = _trellis_widths(draw)
    spreads = draw.rng.choice([2, 10, 40, 200], (24, 1))
    values = np.rint(spreads * draw.rng.normal(size=(24, len(widths)))).clip(-128, 127)
    operator = _fields(draw, TrellisEncode, trellis.encode_values, widths, values, 8, max(widths))
    options = operator.options(operator.inputs, operator.outputs)
    operator.choose(options[len(options) // 2].fold)
    return operator


def trellis_decode(draw):
    widths = _trellis_widths(draw)
    half = 2 ** (np.array(widths) - 1)
    fields = draw.rng.integers(-half, half, (16, 1, len(widths)))
    numbers = trellis.decode_fields(torch.tensor(fields[:, 0]).float(), bits=widths).numpy()
    streams = [_given(draw, fields, 8)], [_given(draw, numbers[:, None], max(widths) + 1)]
    return TrellisDecode.add(draw.model, draw.name, *streams)


SHAPES = {align: 3, orthonormalise: 3, svd: 3, saturate: 1, compand: 4, trellis_encode: 2, trellis_decode: 1}
