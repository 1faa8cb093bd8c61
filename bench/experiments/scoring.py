"""The jobs that take a codec, learned or classical, to figures."""

from dataclasses import replace

import numpy as np
from torch import Tensor
from torch.nn.functional import cross_entropy

from fpnet.bench.experiments.data import Data, Frames
from fpnet.bench.experiments.networks import build, unpack
from fpnet.bench.experiments.results import Beams, Classified, Quality, Trained, Verdicts
from fpnet.bench.experiments.schedules import BITS, Budget
from fpnet.bench.experiments.training import examples, spec_for, trainer_for
from fpnet.model.lanes import from_lanes
from fpnet.model.network import in_batches
from fpnet.model.training.trainer import Phase, evaluate
from fpnet.wifi.bfm import Bfms, sgcs, standard_form
from fpnet.wifi.classical import Codec
from fpnet.wifi.link import precoded_channel

LENET = Phase("LeNet", 3000, 5e-3, 128, published=(500, 5e-4))


def quality(model: Trained, frames: Frames) -> Quality:
    """The accuracy is that of the network's own head."""
    test = examples(frames)
    return Quality(**evaluate(unpack(model, test.bfm.device), test))


def beams(codec: Trained | Codec, frames: Frames) -> Beams:
    estimate = _reconstruct(codec, frames)
    return Beams(codec.bits, sgcs(frames.v, estimate), precoded_channel(frames.v, estimate))


def lenet(codec: Trained | Codec | None, data: Data, schedule: str) -> Classified:
    """A LeNet that both learns from and is tested on the codec's reconstructions, or on the BFM itself."""
    train, test = (
        replace(x, v=standard_form(_reconstruct(codec, x))) if codec else x for x in (data.train, data.test)
    )
    with trainer_for(replace(data, train=train), Budget(schedule)) as trainer:
        bfm, zone = trainer.train.bfm, trainer.train.zone
        network = build(spec_for("LeNet", data, BITS)).to(bfm.device)

        def loss(batch: Tensor) -> Tensor:
            return cross_entropy(network.locate(bfm[batch]), zone[batch])

        trainer.fit(LENET, network, [network], loss)
    return Classified(evaluate(network, examples(test))["accuracy"], len(train))


def verdicts(model: Trained, frames: Frames) -> Verdicts:
    bfm = examples(frames).bfm
    network = unpack(model, bfm.device)
    code = in_batches(lambda x: network.encode(network.port(x)), bfm)
    score = in_batches(lambda x: network.score(network.decode(x), network.locate(x)), code)
    zone = in_batches(network.locate, code).argmax(1)
    return Verdicts(np.rint(score.cpu().numpy()).astype(np.int64), zone.cpu().numpy(), code.cpu().numpy())


def _reconstruct(codec: Trained | Codec, frames: Frames) -> Bfms:
    if not isinstance(codec, Trained):
        return codec.reconstruct(frames.v)
    bfm = examples(frames).bfm
    network = unpack(codec, bfm.device)
    decoded = in_batches(lambda x: network.decode(network.encode(network.port(x))), bfm)
    return from_lanes(decoded.cpu().numpy(), network.spec.streams)
