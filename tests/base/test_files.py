import os

import pytest

from fpnet.base.files import read_json, replacing, write_json, writing_into


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    write_json(tmp_path / "a", 1)
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a") as draft:
        draft.write_text("2")
        raise KeyboardInterrupt
    assert [read_json(path) for path in tmp_path.iterdir()] == [1]


def test_json_keeps_file_names_of_any_encoding(tmp_path):
    names = ["会议室", os.fsdecode("Küche".encode("latin-1"))]
    write_json(tmp_path / "a", names)
    assert read_json(tmp_path / "a") == names


def test_files_enter_a_folder_only_on_success_and_leave_the_others(tmp_path):
    for name in ("first", "second"):
        with writing_into(tmp_path / "a") as draft:
            (draft / name).touch()
    with pytest.raises(KeyboardInterrupt), writing_into(tmp_path / "a") as draft:
        (draft / "third").touch()
        raise KeyboardInterrupt
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "first", "second"]
