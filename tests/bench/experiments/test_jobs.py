import socket
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
from distributed import LocalCluster
from numpy.typing import NDArray

from fpnet.base.errors import FpnetError
from fpnet.bench.experiments import jobs, scoring, training
from fpnet.bench.experiments.jobs import Job, Runner, workers
from fpnet.bench.experiments.schedules import Budget

CALLS = []
INTERRUPT_AT = set()


@dataclass(frozen=True)
class Number:
    value: NDArray
    of: tuple[int, ...] = ()


def square(x) -> Number:
    if x in INTERRUPT_AT:
        raise KeyboardInterrupt
    CALLS.append(x)
    return Number(np.array([x * x]), (x,))


def add(first, second) -> Number:
    CALLS.append("add")
    return Number(first.value + second.value)


def sum_of_squares(x, y):
    return Job("sum", add, (Job("first", square, (x,)), Job("second", square, (y,))))


@pytest.fixture(autouse=True)
def forget():
    CALLS.clear()
    INTERRUPT_AT.clear()


def test_a_shared_job_runs_once_and_never_again(tmp_path):
    wanted = {"a": sum_of_squares(1, 2), "b": sum_of_squares(2, 3), "c": Job("other label", square, (3,))}
    for _ in range(2):
        results = Runner(tmp_path).gather(wanted)
        assert [results[name].value.item() for name in "abc"] == [5, 13, 9]
        assert results["c"].of == (3,)
        assert sorted(CALLS, key=str) == [1, 2, 3, "add", "add"]


def test_an_interrupted_sweep_resumes(tmp_path):
    wanted = {x: Job("square", square, (x,)) for x in range(5)}
    INTERRUPT_AT.add(3)
    with pytest.raises(KeyboardInterrupt):
        Runner(tmp_path).gather(wanted)
    assert CALLS == [0, 1, 2]
    INTERRUPT_AT.clear()
    assert Runner(tmp_path).gather(wanted)[4].value == 16
    assert CALLS == [0, 1, 2, 3, 4]


def test_a_damaged_result_is_named(tmp_path):
    wanted = {0: Job("square", square, (2,))}
    Runner(tmp_path).gather(wanted)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(FpnetError, match=f"{path.name}: damaged"):
        Runner(tmp_path).gather(wanted)


def test_the_key_follows_every_value_of_the_data(office):
    def key(v):
        return Job("", square, (replace(office, train=replace(office.train, v=v)),)).key

    changed = office.train.v.copy()
    assert key(changed) == key(office.train.v)
    changed[300, 14, 1] += 1e-3
    assert key(changed) != key(office.train.v)


def test_a_job_is_stale_once_its_code_has_changed(monkeypatch):
    before = Job("", square, (2,)).key
    monkeypatch.setattr(jobs, "digest", lambda module: f"another {module}")
    assert Job("", square, (2,)).key != before


def train_and_score(office, cache):
    models = {
        bits: Job("FPNet", training.fpnet, (office, bits, 70, Budget("quick", 0.2, 0.1))) for bits in (60, 80)
    }
    results = Runner(cache).gather(
        {bits: Job("", scoring.quality, (job, office.test)) for bits, job in models.items()}
    )
    return [figure for result in results.values() for figure in (result.sgcs, result.accuracy)]


@pytest.fixture(scope="module")
def in_process(office, tmp_path_factory):
    return train_and_score(office, tmp_path_factory.mktemp("cache"))


def test_local_cores_give_the_same_results(office, in_process, tmp_path):
    with workers(2, None):
        assert train_and_score(office, tmp_path) == pytest.approx(in_process, abs=1e-3)


def test_a_dask_cluster_gives_the_same_results(office, in_process, tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        with workers(None, cluster.scheduler_address):
            assert train_and_score(office, tmp_path / "cache") == pytest.approx(in_process, abs=1e-3)
        ran = [event for event in cluster.scheduler.transition_log if event[1:3] == ("processing", "memory")]
    assert len(ran) == len(list((tmp_path / "cache").iterdir())) == 4


def test_a_cluster_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(jobs, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(FpnetError, match=f"{address}: no Dask scheduler"), workers(None, address):
            pass


def test_a_cluster_without_dask_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(FpnetError, match="pip install"), workers(None, "unused"):
        pass
