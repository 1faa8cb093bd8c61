"""Each operator at a random shape, with inputs and the outputs that NumPy expects.

A case gives the operator and the values of each of its streams, as [frames, beats, lanes].
"""

from dataclasses import replace

import numpy as np

from fpnet.hls_export.ops import operators, quadrants
from fpnet.hls_export.ops.matrix import Layer, Matrix, Requant
from fpnet.hls_export.ops.matrix_fold import folds
from fpnet.hls_export.ops.node import Stream

FRAMES = 12
THRESHOLD = 5


class Draw:
    def __init__(self, model, name, seed):
        self.model, self.name, self.chance = model, name, np.random.default_rng(seed)
        self.seed, self.values = seed, {}

    def __call__(self, low, high):
        return int(self.chance.integers(low, high + 1))

    def stream(self, beats, lanes, bits, signed=True):
        return Stream(f"{self.name}_s{len(self.values)}", beats, lanes, bits, signed)

    def given(self, stream, values):
        stream = replace(stream, name=f"{self.name}_s{len(self.values)}")
        self.values[stream] = np.reshape(values, (-1, stream.beats, stream.lanes))
        return stream

    def random(self, stream, frames=FRAMES, narrow=False):
        """Half of the frames hold only the extremes and zero, so that sums saturate and tie."""
        low, high = stream.bounds[0] + narrow, stream.bounds[1]
        values = self.chance.integers(low, high + 1, (frames, stream.beats, stream.lanes))
        values[::2] = self.chance.choice([low, 0, high], values[::2].shape)
        return self.given(stream, values), values


def requantised(x, shift, leak, low, high):
    return np.rint(np.where(x < 0, x / 2**leak, x) / 2.0**shift).clip(low, high).astype(np.int64)


def matrix(draw):
    kind, sets = draw.seed % 3, draw(1, 3) if draw.seed % 2 else 1
    taps = 2 * draw(1, 2) + 1 if kind == 0 else 1
    in_beats, out_beats = [(draw(3, 6),) * 2, (draw(1, 4), 1), (1, draw(1, 4))][kind]
    if draw.seed == 4:
        in_beats = 130  # deep enough for block RAM
    source = draw.stream(in_beats, draw(1, 20 if in_beats < 9 else 2), draw(1, 8), draw(0, 1) == 1)
    outputs = draw(1, 5) * (1 if kind == 0 else out_beats)
    largest = 2 ** draw(1, 7) - 1
    weights = draw.chance.integers(
        -largest, largest + 1, (sets, outputs, source.lanes * (taps if kind == 0 else in_beats))
    )
    weights[0, 0, 0] = largest
    bias = draw.chance.integers(-4 * largest, 4 * largest + 1, (sets, outputs))
    half, shift = 2 ** draw(1, 7), draw(0, 6)
    low = draw.chance.choice([-half, 1 - half, 0]).item()
    requant = Requant(tuple(shift + draw(-2, 2) for _ in range(sets)), draw(0, 3), low, half - 1)
    layer = Layer(weights, bias, taps, requant if draw.seed % 5 != 2 else None)

    source, x = draw.random(source, FRAMES * sets)
    if kind != 0:  # the two frames that drive an accumulator furthest
        for frame, sign in ((0, 1), (sets, -1)):
            x[frame] = np.where(sign * weights[0, 0] > 0, *source.bounds[::-1]).reshape(x.shape[1:])
    padded = np.pad(x, ((0, 0), (taps // 2,) * 2, (0, 0)))
    vectors = np.concatenate([padded[:, tap : tap + in_beats] for tap in range(taps)], axis=2)
    vectors = vectors.reshape(FRAMES, sets, -1, weights.shape[2])
    y = np.einsum("fsti,soi->fsto", vectors, weights) + bias[:, None]
    if layer.requant:
        y = requantised(y, np.array(requant.shifts)[:, None, None], requant.leak, low, half - 1)
    output = draw.given(layer.output("", out_beats, source), y)
    operator = Matrix.of(draw.model, draw.name, layer, source, output)
    options = folds(operator.shape(source, output), draw.chance.choice([1, 1, 2, 3, 5]).item())
    operator.set_fold(options[draw(0, len(options) - 1) if draw(0, 1) else 0])
    return operator


def fork(draw):
    source, x = draw.random(draw.stream(draw(1, 3), draw(1, 6), draw(1, 9)))
    firsts = [0, *(draw(0, source.lanes - 1) for _ in range(draw(1, 2)))]
    parts = [draw.given(replace(source, lanes=source.lanes - first), x[..., first:]) for first in firsts]
    return operators.Fork.add(
        draw.model, draw.name, [source], parts, first_lanes=firsts, through=draw.seed % 2
    )


def merge(draw):
    like = draw.stream(draw(1, 4), draw(1, 3), draw(1, 9))
    sources, xs = zip(*(draw.random(like) for _ in range(draw(2, 5))), strict=True)
    return operators.Merge.add(draw.model, draw.name, sources, [draw.given(like, np.stack(xs, axis=1))])


def deal(draw):
    turns = draw(2, 5)
    source, x = draw.random(draw.stream(draw(1, 4), draw(1, 3), draw(1, 9)), FRAMES * turns)
    return operators.Deal.add(
        draw.model, draw.name, [source], [draw.given(source, x[i::turns]) for i in range(turns)]
    )


def add(draw):
    like = draw.stream(draw(1, 4), draw(1, 4), draw(2, 9))
    (first, a), (second, b) = draw.random(like), draw.random(like)
    output = draw.given(like, (a + b).clip(*like.bounds))
    return operators.ResidualAdd.add(draw.model, draw.name, [first, second], [output])


def squared_error(draw):
    like = draw.stream(draw(1, 4), draw(1, 18), draw(2, 8))
    (first, a), (second, b) = draw.random(like), draw.random(like)
    a[0], b[0] = like.bounds
    bits = (like.beats * like.lanes * (2**like.bits - 1) ** 2).bit_length()
    output = draw.given(draw.stream(1, 1, bits, False), ((a - b) ** 2).sum((1, 2)))
    return operators.SquaredError.add(draw.model, draw.name, [first, second], [output])


def largest(draw):
    source, x = draw.random(draw.stream(draw(1, 4), draw(2, 7), draw(2, 20)))
    x, ceiling = x.reshape(FRAMES, -1), source.bounds[1] + draw(0, 9)
    outputs = [draw.given(draw.stream(1, 1, (x.shape[1] - 1).bit_length(), False), x.argmax(1))]
    if draw.seed % 2:
        outputs.append(draw.given(draw.stream(1, 1, source.bits + 3, False), ceiling - x.max(1)))
    return operators.Largest.add(draw.model, draw.name, [source], outputs, ceiling=ceiling)


def result(draw):
    (zones, zone), (scores, score) = (draw.random(draw.stream(1, 1, draw(4, top), False)) for top in (16, 32))
    score[:3, 0, 0] = THRESHOLD + np.array([-1, 0, 1])
    output = draw.given(
        draw.stream(1, 1, 64, False), score | zone << 32 | (score > THRESHOLD).astype(int) << 48
    )
    return operators.Result.add(draw.model, draw.name, [zones, scores], [output])


def turn(draw):
    entries = draw(1, 4)
    bfm, x = draw.random(draw.stream(draw(1, 4), 2 * (entries + draw(1, 2)), draw(2, 8)), narrow=True)
    q = draw.chance.integers(-2, 2, (FRAMES, 1, entries))
    qs = draw.given(draw.stream(1, entries, draw(2, 6)), q)
    turned = x.astype(float).view(complex)
    turned[..., :entries] *= 1j**q
    output = draw.given(bfm, np.rint(turned.view(float)).astype(np.int64))
    return quadrants.Turn.add(draw.model, draw.name, [bfm, qs], [output])


def upright(draw):
    entries, values, bits, half = draw.seed % 5 + 1, draw(1, 4), draw(10, 20), 2 ** draw(1, 7)
    small = 2 ** (bits - 4)
    total = draw.chance.integers(-small, small, (4 * FRAMES, values))
    sources, qs = [draw.given(draw.stream(1, values, bits), total)], []
    for _ in range(entries):
        straight, turned = draw.chance.integers(-small, small, (2, *total.shape))
        re, im = draw.chance.integers(-2, 3, (2, len(total), 1))
        qs.append(np.where(abs(re) >= abs(im), np.where(re < 0, -2, 0), np.sign(im)))
        total = total + np.choose(qs[-1] % 4, [straight, turned, -straight, -turned])
        lanes = np.concatenate([straight, turned, re + im, re - im], axis=1)
        sources.insert(-1, draw.given(draw.stream(1, 2 * values + 2, bits), lanes))
    requant = {"shift": draw(0, bits - 4), "leak": 0, "low": -half, "high": half - 1}
    y = np.concatenate([requantised(total, **requant), *qs], axis=1)
    output = draw.given(draw.stream(1, values + entries, half.bit_length()), y)
    return quadrants.Upright.add(draw.model, draw.name, sources, [output], **requant)


SHAPES = {matrix: 18, upright: 4} | dict.fromkeys(
    (fork, merge, deal, add, squared_error, largest, result, turn), 3
)
