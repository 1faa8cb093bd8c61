"""Quality figures, on cases that can be worked by hand."""

import numpy as np
import pytest

from fpnet.model.metrics import alarm_threshold, detection


@pytest.mark.parametrize("frames", [1, 66, 67, 200, 1000])
@pytest.mark.parametrize("distinct", [3, 10**6])
def test_threshold_is_the_lowest_within_the_false_alarm_rate(frames, distinct):
    scores = np.random.default_rng(0).integers(distinct, size=frames)
    threshold = alarm_threshold(scores, 0.015)
    assert np.mean(scores > threshold) <= 0.015 < np.mean(scores > threshold - 1)


def test_threshold_holds_on_new_recordings():
    """Eight recordings set it, and differ five times as much as a recording's frames do."""
    rng, recording = np.random.default_rng(0), np.arange(8).repeat(20)
    new = rng.normal(10**6, np.hypot(500, 100), 20_000)
    alarms = []
    for _ in range(300):
        scores = (rng.normal(10**6, 500, 8)[recording] + rng.normal(0, 100, 160)).astype(int)
        alarms.append([np.mean(new > alarm_threshold(scores, 0.015, ids)) for ids in (None, recording)])
    pooled, across = np.mean(alarms, axis=0)
    assert pooled > 0.05
    assert across == pytest.approx(0.015, abs=0.006)


def test_a_score_at_the_threshold_is_not_flagged():
    normal, outside = np.array([1, 2, 3, 5]), np.array([3, 9])
    assert detection(normal, outside, 3) == {"auc": 6.5 / 8, "tpr": 0.5, "fpr": 0.25}
    assert detection(normal, None, 3) == {"auc": None, "tpr": None, "fpr": 0.25}
