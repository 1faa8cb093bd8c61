"""How a quantised `paper` network learns new captures: the published losses, from its present weights."""

from dataclasses import replace

from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss

from fpnet.model.network import in_batches
from fpnet.model.paper import adblock
from fpnet.model.paper.network import Paper
from fpnet.model.paper.recipe import ALPHA
from fpnet.model.training.trainer import Phase, Trainer

JOINT = Phase("Adapting: joint loss", 1_000, 3e-3)
HEAD = replace(JOINT, name="Adapting: head", rate=3e-2, batch=256)


def adapt(network: Paper, trainer: Trainer, freeze_encoder: bool) -> None:
    """Of FPNet, only the dense layers learn: they hold what is particular to a room."""
    bfm, zone = trainer.train.bfm, trainer.train.zone

    def encode(frames: Tensor) -> Tensor:
        return network.encode(network.port(frames))

    def naming(code: Tensor, batch: Tensor) -> Tensor:
        return cross_entropy(network.locate(code)[:, : trainer.train.zones], zone[batch])

    def joint(batch: Tensor) -> Tensor:
        code = encode(bfm[batch])
        return naming(code, batch) + ALPHA * mse_loss(network.decode(code), bfm[batch])

    parts: list[nn.Module] = [network.decoder.dense, network.head]
    trainer.fit(JOINT, network, parts if freeze_encoder else [network.encoder.dense, *parts], joint)
    codes = in_batches(encode, bfm)
    trainer.fit(HEAD, network, [network.head], lambda batch: naming(codes[batch], batch))
    adblock.adapt(network, trainer)
