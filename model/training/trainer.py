"""The one training loop: seeded, with a progress bar, and resumable after an interrupt."""

import io
import math
import time
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from fpnet.base.errors import FpnetError
from fpnet.base.files import replacing
from fpnet.base.progress import progress, say
from fpnet.model.lanes import from_lanes
from fpnet.model.network import Examples, Network, batched, in_batches
from fpnet.wifi.bfm import sgcs

NOT_PUBLISHED = (0, 0.0)  # a phase that the `paper` schedule leaves out

_CHECKPOINT_SECONDS = 20
_CURVE_POINTS = 50
_WARM_UP = 0.03
_QUICK_DIVISOR = 100
_ADAM = partial(torch.optim.Adam, fused=True)


@dataclass(frozen=True)
class Phase:
    """One run of an optimiser.

    The default schedule takes `steps`, with a rate that warms up and falls as a cosine.
    The `paper` schedule takes `published` (epochs, constant rate) where there is one.
    """

    name: str
    steps: int
    rate: float
    batch: int = 64
    published: tuple[int, float] | None = None
    optimiser: Callable[[Iterable[nn.Parameter]], torch.optim.Optimizer] = _ADAM


class Trainer:
    """Runs a recipe's phases. Run again on the same folder, it restores what is done and goes on from there.

    The result is the same as without the interrupt, if the recipe uses no generator but torch's.
    """

    def __init__(
        self, train: Examples, validation: Examples, seed: int, schedule: str, checkpoints: Path
    ) -> None:
        self.train, self.validation = train, validation
        self.seed, self.schedule, self.checkpoints = seed, schedule, checkpoints
        self.curves: dict[str, list[float]] = {}  # per phase, the mean loss of equal stretches of steps
        torch.manual_seed(seed)

    def fit(
        self, phase: Phase, network: Network, parts: Iterable[nn.Module], loss: Callable[[Tensor], Tensor]
    ) -> None:
        """Train `parts` of `network`; `loss` takes the indices of a batch of training frames."""
        trained = nn.ModuleList(parts)
        steps, rate = self.plan(phase)
        optimiser = phase.optimiser(trained.parameters())
        tag = zlib.crc32(phase.name.encode())
        path = self.checkpoints / f"{tag:08x}.pt"
        torch.manual_seed(self.seed + tag)
        losses: list[float] = []
        if path.exists():
            state = torch.load(path, weights_only=True)
            network.load_state_dict(state["network"])
            optimiser.load_state_dict(state["optimiser"])
            _set_rng_state(state["rng"])
            losses = state["losses"].tolist()
            say(f"{phase.name}: resuming at step {len(losses)} of {steps}")

        def save() -> None:
            self.checkpoints.mkdir(parents=True, exist_ok=True)
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            packed = io.BytesIO()  # torch would report a full disk as a RuntimeError, not an OSError
            torch.save(state | {"rng": _rng_state(), "losses": torch.tensor(losses)}, packed)
            with replacing(path) as draft:
                draft.write_bytes(packed.getvalue())

        network.eval().requires_grad_(False)
        trained.train().requires_grad_(True)
        saved = time.monotonic()
        with progress(phase.name, steps, len(losses)) as show:
            for step in range(len(losses), steps):
                optimiser.param_groups[0]["lr"] = rate(step)
                value = loss(torch.randint(len(self.train), (phase.batch,)).to(self.train.bfm.device))
                optimiser.zero_grad()
                value.backward()
                optimiser.step()
                losses.append(value.item())
                if not math.isfinite(losses[-1]):
                    raise FpnetError(
                        f"Training diverged in '{phase.name}' at step {step}. Try another --seed."
                    )
                show(step + 1)
                if time.monotonic() - saved > _CHECKPOINT_SECONDS:
                    save()
                    saved = time.monotonic()
        save()
        network.eval().requires_grad_(True)
        if losses:
            self.curves[phase.name] = [
                part.mean().item() for part in torch.tensor(losses).chunk(_CURVE_POINTS)
            ]

    def plan(self, phase: Phase) -> tuple[int, Callable[[int], float]]:
        if self.schedule == "paper" and phase.published:
            epochs, constant = phase.published
            return epochs * math.ceil(len(self.train) / phase.batch), lambda step: constant
        steps = math.ceil(phase.steps / _QUICK_DIVISOR) if self.schedule == "quick" else phase.steps

        def rate(step: int) -> float:
            warm = min(1, (step + 1) / (_WARM_UP * steps))
            return phase.rate * warm * (1 + math.cos(math.pi * step / steps)) / 2

        return steps, rate


def _rng_state() -> Any:
    return torch.get_rng_state(), torch.cuda.get_rng_state_all()


def _set_rng_state(state: Any) -> None:
    torch.set_rng_state(state[0])
    torch.cuda.set_rng_state_all(state[1][: torch.cuda.device_count()])


@torch.no_grad()
def codec_sgcs(network: Network, bfm: Tensor) -> float:
    total, streams = 0.0, network.eval().spec.streams
    for batch in batched(bfm):
        decoded = network.decode(network.encode(network.port(batch)))
        total += len(batch) * sgcs(*(from_lanes(x.cpu().numpy(), streams) for x in (batch, decoded)))
    return total / len(bfm)


def evaluate(network: Network, examples: Examples) -> dict[str, float]:
    """SGCS of the torch model, and its accuracy if it has zones."""
    quality = {"sgcs": codec_sgcs(network, examples.bfm)}
    if network.spec.zones:
        logits = in_batches(lambda x: network.locate(network.feedback(x)), examples.inputs)
        quality["accuracy"] = (logits.argmax(1) == examples.zone).float().mean().item()
    return quality
