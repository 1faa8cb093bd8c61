"""The networks that the paper compares FPNet with, and every network as a job's result."""

import torch
from torch import Tensor, nn

from fpnet.bench.experiments.results import Trained
from fpnet.model.compact.network import Compact
from fpnet.model.layers import Layers
from fpnet.model.network import Network
from fpnet.model.paper.network import Paper, ResBlock
from fpnet.model.spec import Spec
from fpnet.quant.layers import QuantLayers

_SQUEEZE = 4


class SequentialFpnet(Paper):
    """S-FPNet: FPNet's encoder and decoder, trained without the head."""

    def __init__(self, spec: Spec, layers: Layers) -> None:
        super().__init__(spec, layers)
        with torch.no_grad():  # FPNet's start drops each antenna's mean, which only positioning can spare
            nn.init.dirac_(self.encoder.conv.op.weight)


class Attended(nn.Module):
    """A convolution, then squeeze-and-excitation: a gain for each channel, from the means of all."""

    def __init__(self, conv: nn.Module, channels: int) -> None:
        super().__init__()
        hidden = max(2, channels // _SQUEEZE)
        self.conv, self.squeeze, self.excite = conv, nn.Linear(channels, hidden), nn.Linear(hidden, channels)
        for parameter in self.excite.parameters():
            nn.init.zeros_(parameter)  # so that every gain starts at 1

    def forward(self, x: Tensor) -> Tensor:
        y = self.conv(x)
        return y * 2 * self.excite(self.squeeze(y.mean((1, 2), keepdim=True)).relu()).sigmoid()


class Efnet(SequentialFpnet):
    """The paper says only "an autoencoder with channel attention". Ours is S-FPNet's, with attention on the
    encoder's convolution and on the widest of each block."""

    def __init__(self, spec: Spec, layers: Layers) -> None:
        super().__init__(spec, layers)
        self.encoder.add_module("conv", Attended(self.encoder.conv, 2))
        for block in self.decoder.block:
            assert isinstance(block, ResBlock)
            block.conv[-2] = Attended(block.conv[-2], self.architecture.decoder.widths[-1])


class LeNet(Network):
    """LeNet-5 on the BFM as an image, pooled over tones only. It compresses nothing: its code is the BFM."""

    def __init__(self, spec: Spec, layers: Layers) -> None:
        super().__init__(spec, layers)
        self.conv = nn.ModuleList([layers.conv(self.port, 2, 6, 5), layers.conv(self.port, 6, 16, 5)])
        features = -(-spec.tones // 4) * (spec.lanes // 2) * 16
        self.dense = nn.Sequential(
            nn.Linear(features, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, spec.zones)
        )

    def encode(self, bfm: Tensor) -> Tensor:
        return bfm

    def decode(self, code: Tensor) -> Tensor:
        return code

    def locate(self, code: Tensor) -> Tensor:
        x = code.unflatten(2, (-1, 2))
        for conv in self.conv:
            pooled = nn.functional.max_pool2d(conv(x).permute(0, 3, 1, 2), (2, 1), ceil_mode=True)
            x = pooled.permute(0, 2, 3, 1).relu()
        return self.dense(x.flatten(1))

    def score(self, decoded: Tensor, logits: Tensor) -> Tensor:
        return -logits.amax(1)


_FLOAT: dict[str, type[Network]] = {
    "paper": Paper,
    "S-FPNet": SequentialFpnet,
    "EFNet": Efnet,
    "LeNet": LeNet,
}


def build(spec: Spec) -> Network:
    """`compact` is quantised, as it is deployed. The others quantise only their code, as in the paper."""
    if spec.preset == "compact":
        return Compact(spec, QuantLayers(spec.bias_bits))
    return _FLOAT[spec.preset](spec, Layers())


def pack(network: Network) -> Trained:
    return Trained(network.spec, {name: x.cpu().numpy() for name, x in network.state_dict().items()})


def unpack(model: Trained, device: torch.device) -> Network:
    network = build(model.spec)
    network.load_state_dict({name: torch.tensor(array) for name, array in model.weights.items()})
    return network.to(device).eval()
