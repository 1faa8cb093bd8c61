"""How the `paper` preset trains: the paper's Algorithms 1 and 2, then the same losses once quantised.

The default schedule spends most of its steps before the residual blocks leave the identity, where a step
is twenty times cheaper. The `paper` schedule has no such phase, and no decoys for ADBlock.
"""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss

from fpnet.model.paper import adblock
from fpnet.model.paper.network import Paper
from fpnet.model.training.trainer import NOT_PUBLISHED, Phase, Trainer

ALPHA = 70

POSITIONING = Phase("Step 1: positioning", 6_000, 1e-2, 128, published=(500, 5e-4))
JOINT_LINEAR = Phase("Step 2: joint loss, without blocks", 15_000, 5e-3, 128, published=NOT_PUBLISHED)
JOINT = Phase("Step 2: joint loss", 4_000, 4e-4, published=(300, 1e-4))
QUANTISED_ENCODER = Phase("Quantised: encoder and head", 1_500, 1e-3, 128, published=(10, 1e-4))
QUANTISED_JOINT = Phase("Quantised: joint loss", 1_500, 2e-4, published=(20, 2e-5))


def train(network: Paper, trainer: Trainer) -> None:
    train_fpnet(network, trainer)
    adblock.train(network, trainer, decoys=trainer.schedule != "paper")


def train_fpnet(network: Paper, trainer: Trainer) -> None:
    bfm, zone = trainer.train.bfm, trainer.train.zone

    def positioning(batch: Tensor) -> Tensor:
        return cross_entropy(network.locate(network.encode(bfm[batch])), zone[batch])

    trainer.fit(POSITIONING, network, [network.encoder, network.head], positioning)
    for phase in JOINT_LINEAR, JOINT:
        fit_joint(network, trainer, phase, [network.encoder, network.head, network.decoder])


def tune(network: Paper, trainer: Trainer) -> None:
    """The encoders' convolutions stay as they were rounded. One step of one of their 36 weights shifts every
    feature, so while they train, the dense layer after them never settles."""
    front = [network.encoder.dense, network.head]
    fit_joint(network, trainer, QUANTISED_ENCODER, front)
    fit_joint(network, trainer, QUANTISED_JOINT, [*front, network.decoder])
    adblock.tune(network, trainer, decoys=trainer.schedule != "paper")


def fit_joint(network: Paper, trainer: Trainer, phase: Phase, parts: Sequence[nn.Module]) -> None:
    """L = L_pos + alpha L_bfm, with L_bfm the mean squared error of a real value."""
    bfm, zone = trainer.train.bfm, trainer.train.zone

    def loss(batch: Tensor) -> Tensor:
        code = network.encode(network.port(bfm[batch]))
        decoded = network.port(network.decoder(code, skip_blocks=phase is JOINT_LINEAR))
        return cross_entropy(network.locate(code), zone[batch]) + ALPHA * mse_loss(decoded, bfm[batch])

    trainer.fit(phase, network, parts, loss)
