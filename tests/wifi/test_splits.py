import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fpnet.base.errors import FpnetError
from fpnet.wifi.dataset import Dataset
from fpnet.wifi.splits import SPLITS, default_split, split


def dataset_of(*zones):
    """Each zone is a list of its recordings' lengths."""
    lengths = [length for zone in zones for length in zone]
    zone = np.repeat(np.arange(len(zones)), [sum(zone) for zone in zones])
    recording = np.repeat(np.arange(len(lengths)), lengths)
    return Dataset(np.zeros((len(zone), 16, 2, 1), np.complex64), zone, recording, tuple(map(str, zones)))


@given(
    st.lists(st.lists(st.integers(1, 30), min_size=1, max_size=12), min_size=1, max_size=4),
    st.sampled_from(SPLITS),
)
def test_parts_cover_every_frame_once_and_every_zone_trains_and_is_tested(zones, kind):
    dataset = dataset_of(*([10, 1, 1, 1, 1, *zone] for zone in zones))
    parts = split(dataset, kind, 0)
    assert sorted([*parts.train, *parts.validation, *parts.test]) == list(range(len(dataset.v)))
    assert set(dataset.zone[parts.train]) == set(dataset.zone[parts.test]) == set(dataset.zone)


def test_recording_split_counts_within_each_zone():
    parts = split(dataset_of([1] * 6, [1] * 16), "recording", 0)
    assert parts.validation.tolist() == [3, 6 + 3, 6 + 13]
    assert parts.test.tolist() == [4, 6 + 4, 6 + 9, 6 + 14]


def test_time_split_ends_each_recording():
    parts = split(dataset_of([10], [20]), "time", 0)
    assert (parts.validation.tolist(), parts.test.tolist()) == ([8, 26, 27], [9, 28, 29])


def test_random_split_is_seeded_and_eight_one_one():
    dataset = dataset_of([100], [50, 50])
    first, again, other = (split(dataset, "random", seed) for seed in (1, 1, 2))
    assert (len(first.train), len(first.validation), len(first.test)) == (160, 20, 20)
    assert first.test.tolist() == again.test.tolist() != other.test.tolist()


def test_the_default_needs_five_recordings_in_every_zone():
    assert default_split(dataset_of([9] * 5, [1] * 7)) == "recording"
    assert default_split(dataset_of([9] * 4, [1] * 7)) == "time"


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("recording", "no test frames.*five or more"),
        ("time", "no validation frames"),
        ("day", "no split 'day'"),
    ],
)
def test_an_impossible_split_says_what_it_needs(kind, message):
    with pytest.raises(FpnetError, match=message):
        split(dataset_of([2] * 4, [3]), kind, 0)


@pytest.mark.parametrize(("kind", "short"), [("recording", [20] * 4), ("time", [9, 9]), ("random", [9])])
def test_a_zone_without_test_frames_is_named(kind, short):
    with pytest.raises(FpnetError, match=re.escape(f"no test frames in '{short}'")):
        split(dataset_of([20] * 5, short), kind, 0)
