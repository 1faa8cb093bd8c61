"""Muon: momentum, orthogonalised, so that a step moves every direction of a weight matrix equally far."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_SQUARE_MEMORY = 0.99
_ZERO_SIZE = 0.3  # stands in for the size of a bias, and of a matrix that starts at zero
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ITERATIONS = 5
_TINY = 1e-12


def orthogonalise(x: Tensor) -> Tensor:
    """Roughly U V^T of x = U S V^T, by iterating x <- a x + (b G + c G^2) x with G = x x^T."""
    if x.shape[0] > x.shape[1]:
        return orthogonalise(x.T).T
    a, b, c = _NEWTON_SCHULZ
    x = x / (x.norm() + _TINY)
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.Optimizer):
    """A matrix or kernel moves by `lr` times its first norm and shrinks by `lr * decay`. Biases follow Adam.

    Unlike `torch.optim.Muon`, one rate thus serves layers of any shape and scale, and all is in float32.
    """

    def __init__(self, parameters: Iterable[nn.Parameter], decay: float = 0.0) -> None:
        super().__init__(parameters, {"lr": 0.0, "decay": decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for parameter in group["params"]:
            state, gradient = self.state[parameter], parameter.grad
            if not state:
                state["mean"] = torch.zeros_like(parameter)
                if parameter.ndim > 1:
                    size = parameter.norm().item() / min(parameter.flatten(1).shape) ** 0.5
                    state["size"] = size or _ZERO_SIZE
                else:
                    state["square"] = gradient.square()
            mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM)
            if parameter.ndim > 1:
                direction = orthogonalise(gradient.lerp(mean, _MOMENTUM).flatten(1)).reshape(parameter.shape)
                parameter.mul_(1 - group["lr"] * group["decay"])
                parameter.sub_(direction, alpha=group["lr"] * state["size"])
            else:
                square = state["square"].lerp_(gradient.square(), 1 - _SQUARE_MEMORY)
                parameter.addcdiv_(mean, square.sqrt() + _TINY, value=-group["lr"] * _ZERO_SIZE)
