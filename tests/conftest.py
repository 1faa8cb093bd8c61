import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real captures."""
    if not os.environ.get("FPNET_DATA"):
        pytest.skip("FPNET_DATA does not name a folder of real captures")
    return Path(os.environ["FPNET_DATA"]).resolve()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share fixtures, and so do all that use the small run: xdist must keep them together."""
    for item in items:
        group = "small" if "small" in item.fixturenames else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Tests neither use nor fill the user's cache of simulators. The workers of xdist share theirs."""
    base = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "XDG_CACHE_HOME", str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache")
        )
        yield


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """A folder with captures and a small run on them, taken as far as the board shell. Only read it."""
    from tests.flow.support import make_small

    return make_small(tmp_path_factory.mktemp("small"))


@pytest.fixture
def project(small, tmp_path):
    """A copy of `small` to change, under a name that a shell or make would mangle."""
    from tests.flow.support import Project

    return Project(shutil.copytree(small.root, tmp_path / 'it\'s "my" $HOME, #1'))
