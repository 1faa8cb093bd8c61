"""The part of the training stage that needs torch: a model from scratch, or from an adapted run's base."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from fpnet.base.errors import FpnetError
from fpnet.base.files import write_json
from fpnet.flow.deployed import sta_input
from fpnet.flow.run import staleness
from fpnet.flow.run.folder import Report, Run
from fpnet.hls_export.frontend.graphs import write_graphs
from fpnet.hls_export.frontend.qonnx_export import run_brevitas
from fpnet.hls_export.lowering import lower_core
from fpnet.hw.stitch import requests
from fpnet.model import metrics
from fpnet.model.network import Examples
from fpnet.model.spec import Spec
from fpnet.model.training.threads import one_thread
from fpnet.model.training.trainer import Trainer, evaluate
from fpnet.quant import training
from fpnet.wifi.bfm import Indices, Matrices
from fpnet.wifi.dataset import Dataset
from fpnet.wifi.splits import Split


@dataclass(frozen=True)
class Fitted:
    spec: Spec
    threshold: int
    quality: Report  # on the test frames, of the model to compare this one with


@one_thread()
def fit(run: Run, dataset: Dataset, parts: Split, folder: Path) -> Fitted:
    """Write the quantised model to `folder`."""
    settings = run.settings
    train, validation, test = (
        Examples.of(dataset.v[frames], dataset.zone[frames], dataset.recording[frames], _csi(dataset, frames))
        for frames in (parts.train, parts.validation, parts.test)
    )

    def begin() -> Trainer:
        if not (run.path / "train").exists():
            run.save()  # with no model to protect, a command without options resumes this training
        return Trainer(train, validation, settings.seed, settings.schedule, staleness.checkpoints(run))

    if settings.base:
        network = training.load(run.path / settings.base).to(train.bfm.device)
        quality = {"unadapted": evaluate(network, test)}
        trainer = begin()
        training.adapt(network, trainer, settings.freeze_encoder)
    else:
        _, tones, antennas, streams = dataset.v.shape
        receivers = 0 if dataset.h is None else dataset.h.shape[2]
        wanted = Spec(
            settings.preset, tones, antennas, streams, len(dataset.zones), settings.bits, receivers=receivers
        )
        spec = training.design(wanted, train, settings.network_choices())
        if run.compiling or settings.deadline or settings.budget:
            _check_fit(run, spec)
        trainer = begin()
        unquantised, network = training.train(spec, trainer)
        quality = {"float": evaluate(unquantised, test)}
    training.save(network, folder)
    write_json(folder / "curves.json", trainer.curves)
    threshold = 0
    if dataset.zones:
        frames = sta_input(dataset.v[parts.validation], _csi(dataset, parts.validation))
        scores = run_brevitas(network.cpu(), frames).score
        assert scores is not None
        threshold = metrics.alarm_threshold(scores, recording=dataset.recording[parts.validation])
    return Fitted(network.spec, threshold, quality)


def _csi(dataset: Dataset, frames: Indices) -> Matrices | None:
    return None if dataset.h is None else dataset.h[frames]


def _check_fit(run: Run, spec: Spec) -> None:
    """Shapes decide whether the cores meet their deadline and budget, so an untrained network can tell."""
    settings = run.settings
    with TemporaryDirectory() as name:
        exported = Path(name)
        write_graphs(training.untrained(spec), exported)
        try:
            for core, request in requests(
                exported, spec.code_bits, settings.board(), settings.sizing()
            ).items():
                lower_core(exported / f"{core}.finn.onnx", request)
        except FpnetError as error:
            raise FpnetError(f"{error}\nNothing was trained.") from error
