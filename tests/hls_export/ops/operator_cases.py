"""Each operator at a random shape, with inputs and the outputs that NumPy expects.

A case gives the operator and the values of each of its streams, as [frames, beats, lanes].
"""

from dataclasses import replace

import numpy as np

from fpnet.hls_export.family import FAMILIES
from fpnet.hls_export.ops.argmax import ArgMax
from fpnet.hls_export.ops.concat import Concat
from fpnet.hls_export.ops.demux import Demux
from fpnet.hls_export.ops.derotate import Derotate
from fpnet.hls_export.ops.fork import Fork, ForkFold
from fpnet.hls_export.ops.layer import Layer, Requant
from fpnet.hls_export.ops.matrix import Matrix
from fpnet.hls_export.ops.matrix_fold import LONGEST_CHAIN, MatrixFold, Unit
from fpnet.hls_export.ops.merge import Merge
from fpnet.hls_export.ops.quadrants import Quadrants
from fpnet.hls_export.ops.residual_add import ResidualAdd
from fpnet.hls_export.ops.result import Result
from fpnet.hls_export.ops.rotate import Rotate
from fpnet.hls_export.ops.squared_error import SquaredError
from fpnet.hls_export.ops.stream import Stream

FRAMES = 8
THRESHOLD = 5


class Draw:
    def __init__(self, model, name, seed):
        self.model, self.name, self.rng = model, name, np.random.default_rng(seed)
        self.seed, self.values = seed, {}

    def __call__(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def stream(self, beats, lanes, bits, signed=True):
        return Stream(f"{self.name}_s{len(self.values)}", beats, lanes, bits, signed)

    def given(self, stream, values):
        stream = replace(stream, name=f"{self.name}_s{len(self.values)}")
        self.values[stream] = np.reshape(values, (-1, stream.beats, stream.lanes))
        return stream

    def random(self, stream, frames=FRAMES, narrow=False):
        """Half of the frames hold only the extremes and zero, so that sums saturate and tie."""
        low, high = stream.bounds[0] + narrow, stream.bounds[1]
        values = self.rng.integers(low, high + 1, (frames, stream.beats, stream.lanes))
        values[::2] = self.rng.choice([low, 0, high], values[::2].shape)
        return self.given(stream, values), values


def requantised(x, shift, leak, low, high):
    return np.rint(np.where(x < 0, x / 2**leak, x) / 2.0**shift).clip(low, high).astype(np.int64)


def matrix(draw):
    """By its seed: a convolution or a dense layer with one or several beats each way; loadable or not."""
    kind, sets = draw.seed % 4, draw(2, 3) if draw.seed % 3 == 1 and draw.seed not in MATRIX_CORNERS else 1
    taps, vectors = (2 * draw(1, 2) + 1, 1) if kind == 0 else (1, draw(2, 3) if draw.seed % 7 == 3 else 1)
    in_beats, out_beats = [(draw(3, 6),) * 2, (draw(1, 4), 1), (1, draw(1, 4)), (draw(2, 4), draw(2, 3))][
        kind
    ]
    in_lanes, out_lanes, in_bits, weight_bits = draw(1, 20), draw(1, 5), draw(1, 8), draw(2, 8)
    if draw.seed in MATRIX_CORNERS:
        in_beats, in_lanes, out_beats, out_lanes, in_bits, fold = MATRIX_CORNERS[draw.seed]
        weight_bits = in_bits
    source = draw.stream(in_beats, in_lanes * vectors, in_bits, draw(0, 1) == 1)
    outputs, inputs = (
        (out_lanes, in_lanes * taps) if kind == 0 else (out_lanes * out_beats, in_lanes * in_beats)
    )

    largest = 2 ** (weight_bits - 1) - 1
    weights = draw.rng.integers(-largest, largest + 1, (sets, outputs, inputs))
    weights[0, 0] = largest * draw.rng.choice([-1, 1], inputs)
    bias = draw.rng.integers(-largest, largest + 1, (sets, outputs))
    half, shift = 2 ** draw(1, 7), draw(0, 6)
    low = draw.rng.choice([-half, 1 - half, 0]).item()
    requant = Requant(tuple(shift + draw(-2, 2) for _ in range(sets)), draw(0, 3), low, half - 1)
    layer = Layer(weights, bias, taps, requant if draw.seed % 5 != 2 else None, weight_bits, vectors=vectors)
    if draw.seed % 3 == 2:
        layer = replace(layer, loadable=True, bias_bits=draw(8, 24))
        bias[0, 0] = -(2 ** (layer.bias_bits - 1))

    frames = FRAMES if max(in_beats, in_lanes, out_beats) <= 20 else 2
    source, x = draw.random(source, frames * sets)
    if kind != 0:  # the two frames that drive an accumulator furthest
        for frame, sign in ((0, 1), (sets, -1)):
            extreme = np.where(sign * weights[0, 0] > 0, *source.bounds[::-1])
            x[frame] = extreme.repeat(vectors).reshape(x.shape[1:])
    padded = np.pad(x, ((0, 0), (taps // 2,) * 2, (0, 0)))
    windows = np.concatenate([padded[:, tap : tap + in_beats] for tap in range(taps)], axis=2)
    y = np.einsum("fstiv,soi->fstov", windows.reshape(frames, sets, -1, inputs, vectors), weights)
    y += bias[:, None, :, None]
    if layer.requant:
        y = requantised(y, np.array(requant.shifts)[:, None, None, None], requant.leak, low, half - 1)
    output = draw.given(layer.output("", out_beats, source), y)

    operator = Matrix.of(draw.model, draw.name, layer, source, output)
    operator.set_nodeattr("family", list(FAMILIES)[draw.seed % 5 == 4])
    while draw.seed not in MATRIX_CORNERS:
        slices = draw.rng.choice([1, 1, 2, 3, 5]).item()
        fold = MatrixFold(draw(1, out_lanes), slices, draw(1, -(-in_lanes * taps // slices)), draw(0, 3) == 0)
        if Unit(operator.shape(source, output), fold).chain <= LONGEST_CHAIN:
            break
    operator.choose(fold)
    return operator


# By seed: beats and lanes in, beats and lanes out, the bits of inputs and weights, and the fold.
MATRIX_CORNERS = {
    1: (2, 20, 1, 2, 5, MatrixFold(1, 1, 20, False)),  # a deep adder tree
    2: (1, 3, 1, 2, 7, MatrixFold(1, 1, 1, False)),  # tables of one word
    5: (3, 2, 1, 3, 8, MatrixFold(3, 2, 1, False)),  # one multiplier
    6: (1, 37, 1, 1, 6, MatrixFold(1, 37, 1, False)),  # slices picked in two steps
    9: (2, 1, 1, 66, 8, MatrixFold(1, 1, 1, False)),  # more multipliers than one register may drive
    13: (2, 3, 1, 5, 2, MatrixFold(1, 1, 1, False)),  # five products in a multiplier
    14: (1, 1, 129, 1, 4, MatrixFold(1, 1, 1, True)),  # biases in block RAM
    19: (129, 1, 2, 1, 4, MatrixFold(1, 1, 1, True)),  # the input in block RAM
}


def fork(draw):
    source, x = draw.random(draw.stream(draw(1, 3), draw(1, 6), draw(1, 9)))
    firsts = [0, *(draw(0, source.lanes - 1) for _ in range(draw(1, 2)))]
    parts = [draw.given(replace(source, lanes=source.lanes - first), x[..., first:]) for first in firsts]
    operator = Fork.add(draw.model, draw.name, [source], parts, first_lanes=firsts, through=1)
    operator.choose(ForkFold(through=draw.seed % 2 == 1))
    return operator


def merge(draw):
    like = draw.stream(draw(1, 4), draw(1, 3), draw(1, 9))
    sources, xs = zip(*(draw.random(like) for _ in range(draw(2, 5))), strict=True)
    return Merge.add(draw.model, draw.name, sources, [draw.given(like, np.stack(xs, axis=1))])


def demux(draw):
    uses = draw(2, 5)
    source, x = draw.random(draw.stream(draw(1, 4), draw(1, 3), draw(1, 9)), FRAMES * uses)
    return Demux.add(draw.model, draw.name, [source], [draw.given(source, x[i::uses]) for i in range(uses)])


def residual_add(draw):
    like = draw.stream(draw(1, 4), draw(1, 4), draw(2, 9))
    (first, a), (second, b) = draw.random(like), draw.random(like)
    output = draw.given(like, (a + b).clip(*like.bounds))
    return ResidualAdd.add(draw.model, draw.name, [first, second], [output])


def squared_error(draw):
    like = draw.stream(draw(1, 4), draw(1, 18), draw(2, 8))
    (first, a), (second, b) = draw.random(like), draw.random(like)
    a[0], b[0] = like.bounds
    bits = (like.beats * like.lanes * (2**like.bits - 1) ** 2).bit_length()
    output = draw.given(draw.stream(1, 1, bits, False), ((a - b) ** 2).sum((1, 2)))
    operator = SquaredError.add(draw.model, draw.name, [first, second], [output])
    options = operator.options(operator.inputs, operator.outputs)
    operator.choose(options[-draw.seed % len(options)].fold)
    return operator


def argmax(draw):
    source, x = draw.random(draw.stream(draw(1, 4), draw(2, 7), draw(2, 20)))
    x, ceiling = x.reshape(FRAMES, -1), source.bounds[1] + draw(0, 9)
    outputs = [draw.given(draw.stream(1, 1, (x.shape[1] - 1).bit_length(), False), x.argmax(1))]
    if draw.seed % 2:
        outputs.append(draw.given(draw.stream(1, 1, source.bits + 3, False), ceiling - x.max(1)))
    return ArgMax.add(draw.model, draw.name, [source], outputs, ceiling=ceiling)


def result(draw):
    (zones, zone), (scores, score) = (draw.random(draw.stream(1, 1, draw(4, top), False)) for top in (16, 32))
    score[:3, 0, 0] = THRESHOLD + np.array([-1, 0, 1])
    output = draw.given(
        draw.stream(1, 1, 64, False), score | zone << 32 | (score > THRESHOLD).astype(int) << 48
    )
    return Result.add(draw.model, draw.name, [zones, scores], [output])


def rotate(draw):
    entries, inverse = draw(1, 4), draw.seed % 2
    like = draw.stream(draw(1, 4), 2 * (entries + draw(1, 2)), draw(2, 8))
    bfm, x = draw.random(like, narrow=not inverse)
    q = draw.rng.integers(-2, 2, (FRAMES, 1, entries))
    qs = draw.given(draw.stream(1, entries, draw(2, 6)), q)
    rotated = x.astype(float).view(complex)
    rotated[..., :entries] *= 1j ** (-q if inverse else q)
    output = draw.given(replace(bfm, bits=bfm.bits + inverse), np.rint(rotated.view(float)).astype(np.int64))
    return Rotate.add(draw.model, draw.name, [bfm, qs], [output], inverse=inverse)


def quadrants(draw):
    entries = draw(1, 4)
    bfm, x = draw.random(draw.stream(2**draw.seed, 2 * entries + 2, draw(2, 8)), 4 * FRAMES)
    x[0] = bfm.bounds[0]
    re, im = x.sum(1)[:, : 2 * entries].reshape(-1, entries, 2).transpose(2, 0, 1)
    q = np.where(abs(re) >= abs(im), np.where(re < 0, -2, 0), np.sign(im))
    return Quadrants.add(draw.model, draw.name, [bfm], [draw.given(draw.stream(1, entries, 2), q)])


def concat(draw):
    sources, xs = zip(
        *(draw.random(draw.stream(1, draw(1, 4), draw(1, 6))) for _ in range(draw(2, 3))), strict=True
    )
    joined = np.concatenate(xs, axis=2)
    return Concat.add(
        draw.model, draw.name, sources, [draw.given(draw.stream(1, joined.shape[2], 6), joined)]
    )


def derotate(draw):
    entries, values, bits, half = draw.seed % 5 + 1, draw(1, 4), draw(10, 20), 2 ** draw(1, 7)
    small = 2 ** (bits - 4)
    total = draw.rng.integers(-small, small, (4 * FRAMES, values))
    q = draw.rng.integers(-2, 2, (len(total), entries))
    others, sums = draw.given(draw.stream(1, values, bits), total), []
    for entry in range(entries):
        straight, rotated = draw.rng.integers(-small, small, (2, *total.shape))
        total = total + np.choose(q[:, entry, None] % 4, [straight, rotated, -straight, -rotated])
        sums.append(draw.given(draw.stream(1, 2 * values, bits), np.concatenate([straight, rotated], axis=1)))
    sources = [*sums, others, draw.given(draw.stream(1, entries, 2), q)]
    requant = {"shift": draw(0, bits - 4), "leak": 0, "low": -half, "high": half - 1}
    output = draw.given(draw.stream(1, values, half.bit_length()), requantised(total, **requant))
    return Derotate.add(draw.model, draw.name, sources, [output], **requant)


SHAPES = {matrix: 20, derotate: 4} | dict.fromkeys(
    (fork, merge, demux, residual_add, squared_error, argmax, result, rotate, quadrants, concat), 3
)
