"""The layer factory's Brevitas twin. Scales are powers of two that calibration sets and training keeps."""

from collections.abc import Callable
from typing import Any

from brevitas.core.function_wrapper import TensorClamp
from brevitas.nn import QuantConv2d, QuantIdentity, QuantLinear
from brevitas.quant import (
    Int8ActPerTensorFloat,
    Int8BiasPerTensorFloatInternalScaling,
    Int8WeightPerTensorFloat,
)
from brevitas.quant_tensor import QuantTensor
from torch import Tensor, nn

from fpnet.model.layers import Conv, Dense, Layers, Quantiser, folded_conv2d, weight_format


class _GivenScale(nn.Module):
    """A Brevitas scaling implementation that reads its scale from our own modules."""

    def __init__(self, scale: Callable[[], Tensor]) -> None:
        super().__init__()
        self.scale = scale

    def forward(self, x: Tensor, threshold: Tensor | None = None) -> Tensor:
        return self.scale()


def _settings(grid: Quantiser) -> dict[str, Any]:
    scale = _GivenScale(lambda: grid.scale)
    return {"bit_width": grid.bits, "signed": grid.signed, "narrow_range": grid.narrow, "scaling_impl": scale}


class _Activation(Quantiser):
    def __init__(self, bits: int, signed: bool, narrow: bool, exponent: int | None) -> None:
        super().__init__(bits, signed, narrow, exponent, always=True)
        self.quant = QuantIdentity(Int8ActPerTensorFloat.let(**_settings(self)))

    def forward(self, x: Tensor) -> Tensor:
        return self.quant(x)


class _FoldedConv2d(QuantConv2d):
    """Folded only while it trains: evaluation and export see Brevitas' own convolution."""

    def inner_forward_impl(self, x: Tensor, quant_weight: QuantTensor, quant_bias: QuantTensor) -> Tensor:
        if self.training:
            return folded_conv2d(x, quant_weight.value, quant_bias.value)
        return super().inner_forward_impl(x, quant_weight, quant_bias)


def _parameter_quantisers(source: Quantiser, weights: Quantiser, bias_bits: int) -> dict[str, Any]:
    accumulator = _GivenScale(lambda: source.scale * weights.scale)
    return {
        "weight_quant": Int8WeightPerTensorFloat.let(**_settings(weights)),
        "bias_quant": Int8BiasPerTensorFloatInternalScaling.let(
            bit_width=bias_bits, scaling_impl=accumulator, tensor_clamp_impl=TensorClamp
        ),
    }


class QuantLayers(Layers):
    def quantiser(
        self,
        bits: int,
        signed: bool = True,
        narrow: bool = False,
        exponent: int | None = None,
        always: bool = False,
    ) -> Quantiser:
        return _Activation(bits, signed, narrow, exponent)

    def dense(self, source: Quantiser, inputs: int, outputs: int, bits: int = 8) -> Dense:
        formats = source, weight_format(bits), self.bias_bits(source, bits, inputs)
        return Dense(QuantLinear(inputs, outputs, **_parameter_quantisers(*formats)), *formats)

    def conv(
        self,
        source: Quantiser,
        inputs: int,
        outputs: int,
        kernel: int,
        bits: int = 8,
        batch_norm: bool = False,
    ) -> Conv:
        """Without batch norm: calibration folds it into the weights."""
        formats = source, weight_format(bits), self.bias_bits(source, bits, inputs * kernel**2)
        op = _FoldedConv2d(inputs, outputs, kernel, padding=kernel // 2, **_parameter_quantisers(*formats))
        return Conv(op, *formats, nn.Identity())
