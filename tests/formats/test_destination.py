import shutil
import subprocess
import sys

import pytest

from masktrail import InputError
from masktrail.formats.destination import whole_export


def put(path, files):
    """Export a folder of `files`, or one file of that text."""
    with whole_export(path) as partial:
        if isinstance(files, str):
            partial.write_text(files)
            return
        for name, text in files.items():
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            (partial / name).write_text(text)


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.name != ".out.exported")
    return {p.relative_to(folder).as_posix(): p.is_file() and p.read_text() for p in paths}


def test_an_export_replaces_an_empty_folder_or_an_earlier_one_entirely(tmp_path):
    (tmp_path / "out").mkdir()
    put(tmp_path / "out", {"a/old": "1"})
    (tmp_path / "out" / ".DS_Store").write_text("")
    put(tmp_path / "out", {"new": "2"})
    assert contents(tmp_path) == {"out": False, "out/new": "2"}
    put(tmp_path / "out", "first")
    put(tmp_path / "out", "second")
    assert contents(tmp_path) == {"out": "second"}


@pytest.mark.parametrize("touched", ["mine.txt", "out/a/ours", "out/a/mine", "out/.hidden"])
def test_a_file_that_the_user_made_or_edited_is_never_replaced(tmp_path, touched):
    put(tmp_path / "out", {"a/ours": "1"})
    (tmp_path / touched).write_text("2")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="did not export there or which has been changed"):
        put(tmp_path / touched.split("/")[0], {"new": "3"})
    assert contents(tmp_path) == before


def test_an_export_is_known_by_its_contents_wherever_its_folder_is_copied(tmp_path):
    put(tmp_path / "here" / "out", {"a": "1", "b": "2"})
    shutil.copytree(tmp_path / "here", tmp_path / "copy", copy_function=shutil.copyfile)
    (tmp_path / "copy/out/b").unlink()
    put(tmp_path / "copy" / "out", {"c": "3"})
    assert contents(tmp_path / "copy") == {"out": False, "out/c": "3"}
    (tmp_path / "here/out/a").rename(tmp_path / "here/out/kept")
    with pytest.raises(InputError, match="holds kept"):
        put(tmp_path / "here" / "out", {"c": "3"})


def test_nor_is_one_that_appears_during_the_export(tmp_path):
    def export_slowly():
        with whole_export(tmp_path / "out") as partial:
            partial.write_text("ours")
            (tmp_path / "out").write_text("mine")

    with pytest.raises(InputError, match="did not export"):
        export_slowly()
    assert contents(tmp_path) == {"out": "mine"}


def test_a_failure_leaves_everything_as_it_was(tmp_path):
    put(tmp_path / "out", {"old": "1"})
    for path in (tmp_path / "out", tmp_path / "new" / "deeper" / "out"):
        with pytest.raises(TypeError):
            put(path, {"first": "1", "second": None})
    assert contents(tmp_path) == {"out": False, "out/old": "1"}


def test_what_a_killed_export_leaves_is_hidden_and_then_cleared(tmp_path):
    script = (
        "import os, pathlib, sys; from masktrail.formats.destination import whole_export\n"
        "with whole_export(pathlib.Path(sys.argv[1])) as partial:\n"
        "    partial.mkdir(); (partial / 'stale').touch(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "out"]).returncode == 9
    assert [path.name for path in tmp_path.iterdir()] == [".out.partial"]
    put(tmp_path / "out", {"new": "1"})
    assert contents(tmp_path) == {"out": False, "out/new": "1"}


def test_two_exports_cannot_share_a_path(tmp_path):
    with whole_export(tmp_path / "out") as partial:
        partial.write_text("first")
        with pytest.raises(InputError, match="Another process"):
            put(tmp_path / "out", "second")
    assert contents(tmp_path) == {"out": "first"}


def test_the_working_folder_is_not_taken_from_under_the_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="Name a new path inside it"):
        put(tmp_path.resolve(), {"new": "1"})
