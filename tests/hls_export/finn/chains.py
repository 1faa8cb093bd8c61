"""Small chains with drawn weights, and their arithmetic written out apart from any graph."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fpnet.hls_export.finn.chains import Activation, Chain, Layer, Range, Tap, Vectors
from fpnet.hls_export.finn.project import Target

BYTE, PORT, HIDDEN = Range(-128, 127), Range(-127, 127), Range(0, 255)
ZCU102 = Target("zcu102", "xczu9eg-ffvb1156-2-e", 220, 2268)


def layer(source, shape, shift=None, bounds=BYTE, slope=1, **more):
    rng = np.random.default_rng(shape)
    weights, bias = rng.integers(-127, 128, shape), rng.integers(-999, 999, shape[0])
    low, high = np.full(shape[0], bounds.low), np.full(shape[0], bounds.high)
    activation = None if shift is None else Activation(2.0**-shift, low, high, slope)
    return Layer(f"layer{shape[0]}x{shape[1]}", source, weights, bias, activation, **more)


def chain(layers, lanes_in, lanes_out):
    taps = (Tap("", np.arange(0), lanes) for lanes in (lanes_in, lanes_out))
    return Chain("encoder", "encoder", "sta", tuple(layers), *taps)


def dense_chain():
    return chain([layer(PORT, (4, 6), 6, HIDDEN), layer(HIDDEN, (4, 4), 7, PORT)], 2, 2)


def residual_chain():
    image = {"slope": 1 / 8, "positions": (4, 3), "kernel": (3, 3)}
    layers = [
        layer(PORT, (24, 2), 7),
        layer(BYTE, (3, 18), 8, opens_block=True, **image),
        layer(BYTE, (2, 27), 8, closes_block=True, **image),
    ]
    return chain(layers, 2, None)


def vectors(chain, frames):
    x = inputs = np.random.default_rng(0).integers(-127, 128, (frames, np.prod(chain.input_shape)))
    for each in chain.layers:
        x = x.reshape(frames, *each.input_shape)
        if each.opens_block:
            skip = x
        if each.kernel:
            padded = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)])
            x = np.moveaxis(sliding_window_view(padded, each.kernel, axis=(1, 2)), 3, 5)
        x = x.reshape(frames, *each.positions, -1) @ each.weights.T + each.bias
        if step := each.activation:
            scaled = np.where(x < 0, x * step.slope, x) * step.gain
            x = (np.floor(scaled + 0.5) if step.ties_up else np.rint(scaled)).clip(step.low, step.high)
        if each.closes_block:
            x = (x + skip).clip(step.low, step.high)
    return Vectors(inputs, x.reshape(frames, -1).astype(np.int64))
