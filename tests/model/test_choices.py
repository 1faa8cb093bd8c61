"""Network files."""

import json
from dataclasses import asdict

import pytest

from fpnet.base.errors import FpnetError
from fpnet.model.choices import NetworkChoices, PartChoices, read_network


def read(tmp_path, content, preset="compact"):
    path = tmp_path / "network.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_network(path, preset)


@pytest.mark.parametrize(
    "text",
    [
        "[head]\nwidths = [32, 16]\nweight_bits = 4\n[decoder]\nwidths = []\n",
        "\ufeff# small\r\n[Head]\r\nWidths = [ 32,16, ]\r\nweight-bits=4\r\n[DECODER]\r\nwidths = []",
    ],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, text):
    choices = read(tmp_path, text)
    assert choices == NetworkChoices(decoder=PartChoices(()), head=PartChoices((32, 16), weight_bits=4))
    assert NetworkChoices(**json.loads(json.dumps(asdict(choices)))) == choices


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[decodr]", "'decodr' is no table of the compact preset. Did you mean 'decoder'"),
        ("[adblock]", "'adblock' is no table"),
        ("[head]\nwidth = [3]", r"'width' is no key of \[head\]. Did you mean 'widths'"),
        ("[encoder]\nwidths = [3]", "'widths' is no key"),
        ("[head]\nwidths = 32", "must list"),
        ("[head]\nwidths = [0]", "is 0; it must be a whole number from 1 to 2048"),
        ("[head]\nweight_bits = 9", "weight_bits is 9"),
        ("[head]\nweight_bits = true", "weight_bits is True"),
        ("[head]\n[HEAD]", "given twice"),
        ("# nothing", "empty"),
        ("head = 3", "must be a table"),
        ("[head]\nwidths = [3", "not TOML"),
        ("[head]".encode("utf-16"), "not TOML in UTF-8"),
    ],
)
def test_a_fault_is_named(tmp_path, content, cause):
    with pytest.raises(FpnetError, match=rf"network\.toml: .*{cause}"):
        read(tmp_path, content)
