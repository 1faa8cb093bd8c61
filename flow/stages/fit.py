"""The part of the training stage that needs torch: a model from scratch, or from an adapted run's base."""

from pathlib import Path
from typing import Any

from fpnet.base.files import write_json
from fpnet.flow.run import staleness
from fpnet.flow.run.folder import Run
from fpnet.model.network import Examples
from fpnet.model.spec import Spec
from fpnet.model.training.threads import one_thread
from fpnet.model.training.trainer import Trainer, evaluate
from fpnet.quant import training
from fpnet.wifi.dataset import Dataset
from fpnet.wifi.splits import Split


@one_thread()
def fit(run: Run, dataset: Dataset, parts: Split, folder: Path) -> dict[str, Any]:
    """Write the quantised model to `folder`. Returns the test quality of the model to compare it with."""
    settings = run.settings
    train, validation, test = (
        Examples.of(dataset.v[frames], dataset.zone[frames], dataset.recording[frames])
        for frames in (parts.train, parts.validation, parts.test)
    )
    trainer = Trainer(train, validation, settings.seed, settings.schedule, staleness.checkpoints(run))
    if settings.base:
        network = training.load(run.path / settings.base).to(train.bfm.device)
        quality = {"unadapted": evaluate(network, test)}
        training.adapt(network, trainer, settings.freeze_encoder)
        training.save(network, folder)
    else:
        _, tones, antennas, streams = dataset.v.shape
        spec = Spec(settings.preset, tones, antennas, streams, len(dataset.zones), settings.bits)
        unquantised, quantised = training.train(spec, trainer)
        quality = {"float": evaluate(unquantised, test)}
        training.save(quantised, folder)
    write_json(folder / "curves.json", trainer.curves)
    return quality
