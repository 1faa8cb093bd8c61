"""How much each experiment covers, and how long its models train."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Budget:
    """What decides a network's training. `compact`, ADBlock and LeNet always take all steps of `trainer`."""

    trainer: str  # one of the Trainer's schedules
    # Of the steps in the `paper` preset's recipe, the share that FPNet, S-FPNet and EFNet take:
    without_blocks: float = 1
    with_blocks: float = 1  # such a step costs ten times as much


@dataclass(frozen=True)
class Schedule:
    budget: Budget
    bits: tuple[int, ...] = (60, 70, 80, 90, 100)
    drift_bits: tuple[int, ...] = (80, 90, 100)
    alphas: tuple[int, ...] = (1, 10, 70, 500)
    zones: tuple[int, ...] = (5, 10, 20, 40)
    samples: tuple[int, ...] = (500, 1000, 2000, 5000)  # to fine-tune on
    frames_per_zone: int = 1000  # in the simulated office
    wide_shape: tuple[int, int, int] = (250, 4, 2)
    wide_bits: tuple[int, ...] = (100, 400, 800, 1600)
    wide_frames: int = 10_000
    search_frames: int = 4000  # that an SVM's grid search trains on
    svm_frames: int = 100_000  # that the chosen SVM trains on, at most
    detector_frames: int = 10_000  # the same for the one-class SVM and the isolation forest


BITS = 100  # wherever an experiment does not vary them

_FULL = Schedule(Budget("default"), alphas=(1, 10, 30, 70, 200, 500))
SCHEDULES = {
    "default": Schedule(Budget("default", with_blocks=0.3)),
    "short": Schedule(Budget("default", without_blocks=0.5, with_blocks=0.1)),
    "full": _FULL,
    "paper": replace(_FULL, budget=Budget("paper")),
    "quick": Schedule(
        Budget("quick", with_blocks=0.1),
        bits=(60, 100),
        drift_bits=(100,),
        alphas=(1, 70),
        zones=(5, 20),
        samples=(50, 100),
        frames_per_zone=30,
        wide_shape=(16, 4, 2),
        wide_bits=(100,),
        wide_frames=400,
        search_frames=150,
        svm_frames=300,
        detector_frames=300,
    ),
}
