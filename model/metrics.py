"""Quality figures. Each is a fraction from 0 to 1."""

import math

import numpy as np
from numpy.typing import NDArray

FALSE_ALARMS = 0.015
_FEWEST_RECORDINGS = 4  # fewer say too little of how recordings differ
_LARGEST_SCORE = 2**32 - 1


def alarm_threshold(
    normal: NDArray[np.integer],
    false_alarms: float = FALSE_ALARMS,
    recording: NDArray[np.integer] | None = None,
) -> int:
    """The lowest threshold that at most `false_alarms` of the normal scores exceed.

    Given each score's `recording`, the same must hold for a recording that is yet to come. Scores vary more
    between recordings than within one, and a new one is worse than all of n known ones once in n + 1 times.
    So its mean is predicted, as Student's t, and its frames scatter about that mean as the known ones do.
    Only the worse half of the recordings sets the t's width: they differ far more than the better half.
    """
    seen = int(np.quantile(normal, 1 - false_alarms, method="inverted_cdf"))
    if recording is None:
        return seen
    from scipy import optimize, special  # prediction does not need them

    _, index, frames = np.unique(recording, return_inverse=True, return_counts=True)
    means = np.bincount(index, normal) / frames
    middle, worse = np.median(means), len(means) // 2
    if len(means) < _FEWEST_RECORDINGS or means.max() == middle:
        return seen
    centres = normal - means[index] + middle
    spread = np.sqrt(np.mean((np.sort(means)[-worse:] - middle) ** 2) * (1 + 1 / len(means)))

    def excess(threshold: float) -> float:
        return special.stdtr(worse, (centres - threshold) / spread).mean() - false_alarms

    if excess(seen) <= 0:
        return seen
    farthest = centres.max() + spread * (1 - special.stdtrit(worse, false_alarms))
    return min(math.ceil(optimize.brentq(excess, seen, farthest)), _LARGEST_SCORE)


def detection(
    normal: NDArray[np.integer], outside: NDArray[np.integer] | None, threshold: int
) -> dict[str, float | None]:
    """A frame is flagged when its score exceeds the threshold. Without outside frames only `fpr` is known."""
    fpr = float(np.mean(normal > threshold))
    if outside is None:
        return {"auc": None, "tpr": None, "fpr": fpr}
    from sklearn.metrics import roc_auc_score  # a second to import, and prediction does not need it

    truth = np.repeat([False, True], [len(normal), len(outside)])
    auc = float(roc_auc_score(truth, np.concatenate([normal, outside])))
    return {"auc": auc, "tpr": float(np.mean(outside > threshold)), "fpr": fpr}
