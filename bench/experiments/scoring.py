"""The jobs that take a codec, learned or classical, to figures."""

from dataclasses import replace

import numpy as np
from torch import Tensor
from torch.nn.functional import cross_entropy

from fpnet.bench.experiments import classical
from fpnet.bench.experiments.data import Data, Frames
from fpnet.bench.experiments.jobs import Result
from fpnet.bench.experiments.networks import build, unpack
from fpnet.bench.experiments.schedules import Budget
from fpnet.bench.experiments.training import examples, spec_for, trainer_for
from fpnet.model.lanes import from_lanes
from fpnet.model.metrics import sgcs
from fpnet.model.network import in_batches
from fpnet.model.training.trainer import Phase, evaluate
from fpnet.wifi.bfm import Bfms, standard_form
from fpnet.wifi.link import precoded_channel

LENET = Phase("LeNet", 3000, 5e-3, 128, published=(500, 5e-4))


def quality(model: Result, frames: Frames) -> Result:
    """SGCS, and the accuracy of the network's own head."""
    test = examples(frames)
    return evaluate(unpack(model, test.bfm.device), test) | {"bits": model["bits"]}


def beams(codec: Result, frames: Frames) -> Result:
    """SGCS, and the channel that the station sees when the AP precodes with the reconstruction."""
    estimate = _reconstruct(codec, frames)
    channel = precoded_channel(frames.v, estimate)
    return {"bits": codec["bits"], "sgcs": sgcs(frames.v, estimate), "channel": channel}


def lenet(codec: Result, data: Data, schedule: str) -> Result:
    """The accuracy of a LeNet that both learns from and is tested on the codec's reconstructions."""
    train, test = (replace(x, v=standard_form(_reconstruct(codec, x))) for x in (data.train, data.test))
    with trainer_for(replace(data, train=train), Budget(schedule)) as trainer:
        bfm, zone = trainer.train.bfm, trainer.train.zone
        network = build(spec_for("LeNet", data, 0)).to(bfm.device)

        def loss(batch: Tensor) -> Tensor:
            return cross_entropy(network.locate(bfm[batch]), zone[batch])

        trainer.fit(LENET, network, [network], loss)
    return {"accuracy": evaluate(network, examples(test))["accuracy"]}


def outputs(model: Result, frames: Frames) -> Result:
    """Each frame's codeword, zone and anomaly score."""
    bfm = examples(frames).bfm
    network = unpack(model, bfm.device)
    code = in_batches(lambda x: network.encode(network.port(x)), bfm)
    score = in_batches(lambda x: network.score(network.decode(x), network.locate(x)), code)
    zone = in_batches(network.locate, code).argmax(1)
    whole = np.rint(score.cpu().numpy()).astype(np.int64)
    return {"code": code.cpu().numpy(), "zone": zone.cpu().numpy(), "score": whole}


def _reconstruct(codec: Result, frames: Frames) -> Bfms:
    if "kind" in codec:
        return classical.reconstruct(codec, frames.v)
    bfm = examples(frames).bfm
    network = unpack(codec, bfm.device)
    decoded = in_batches(lambda x: network.decode(network.encode(network.port(x))), bfm)
    return from_lanes(decoded.cpu().numpy(), network.spec.streams)
