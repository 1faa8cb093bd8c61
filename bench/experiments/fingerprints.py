"""The jobs that run scikit-learn's classifiers and detectors on the unquantised BFM."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.ensemble import IsolationForest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, ParameterGrid, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC, OneClassSVM

from fpnet.bench.experiments.data import SEED, Data, Frames
from fpnet.bench.experiments.results import Classified, Verdicts
from fpnet.model.lanes import to_lanes

Grid = dict[str, list[float]]

# Each estimator with its grid. A gamma is in units of scikit-learn's "scale".
CLASSIFIERS: dict[str, tuple[Any, Grid]] = {
    "KNN": (KNeighborsClassifier(weights="distance"), {"n_neighbors": [1, 3, 5, 9, 15]}),
    "Linear SVM": (LinearSVC(dual=False, tol=1e-3), {"C": [0.1, 1, 10, 100]}),
    "RBF SVM": (SVC(cache_size=500), {"C": [10, 100, 1000], "gamma": [0.25, 1, 4]}),
}
DETECTORS: dict[str, tuple[Any, Grid]] = {
    "One-class SVM": (OneClassSVM(), {"nu": [0.02, 0.2], "gamma": [1, 4, 16, 64]}),
    "Isolation forest": (IsolationForest(random_state=SEED), {"max_samples": [0.05, 0.25, 1.0]}),
}
_SEARCH_VALIDATION = 2000  # frames


def classifier(name: str, data: Data, search_frames: int, fit_frames: int) -> Classified:
    """The grid point that does best on validation frames, fitted again on up to `fit_frames`."""
    estimator, grid = CLASSIFIERS[name]
    train, validation = data.train.sample(search_frames), data.validation.sample(_SEARCH_VALIDATION)
    both, fold = train + validation, np.repeat([-1, 0], [len(train), len(validation)])
    search = GridSearchCV(estimator, _scaled(grid, train), cv=PredefinedSplit(fold), refit=False, n_jobs=1)
    train = data.train.sample(fit_frames)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        search.fit(_features(both), both.zone)
        fitted = clone(estimator).set_params(**search.best_params_).fit(_features(train), train.zone)
    accuracy = float(fitted.score(_features(data.test), data.test.zone))
    return Classified(accuracy, len(train), ParameterGrid(grid)[search.best_index_])


def detector(
    name: str, data: Data, outside: Data, scored: Frames, search_frames: int, fit_frames: int
) -> Verdicts:
    """Fitted on normal frames. It has the benefit of outside validation frames to choose its grid point.

    The scores are whole, as the networks' are: they are ranks among the frames `scored`.
    """
    estimator, grid = DETECTORS[name]
    train, normal = data.train.sample(search_frames), data.validation.sample(_SEARCH_VALIDATION)

    def scores(point: dict[str, float], train: Frames, frames: Frames) -> NDArray[np.floating]:
        return -clone(estimator).set_params(**point).fit(_features(train)).score_samples(_features(frames))

    points = list(ParameterGrid(_scaled(grid, train)))
    truth = np.repeat([False, True], [len(normal), len(outside.validation)])
    best = np.argmax([roc_auc_score(truth, scores(x, train, normal + outside.validation)) for x in points])
    score = rankdata(scores(points[best], data.train.sample(fit_frames), scored), "dense")
    return Verdicts(score.astype(np.int64))


def _features(frames: Frames) -> NDArray[np.float32]:
    return to_lanes(frames.v).reshape(len(frames), -1)


def _scaled(grid: Grid, train: Frames) -> Grid:
    x = _features(train)
    unit = 1 / (x.shape[1] * float(x.var()))
    return {name: [v * unit for v in values] if name == "gamma" else values for name, values in grid.items()}
