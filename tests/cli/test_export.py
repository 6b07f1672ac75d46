import csv

import numpy as np

import masktrail
from masktrail.cli import main
from masktrail.formats.registry import FORMATS


def test_the_options_reach_the_export(tmp_path, capsys):
    mask = np.zeros((32, 48), np.uint8)
    mask[4:10, 4:10], mask[14:20, 4:10], mask[4:10, 24:30] = 1, 2, 3
    frames = np.zeros((2, 32, 48, 3), np.uint8)
    masktrail.propagate_to_folder(frames, {0: mask, 1: mask}, tmp_path / "run", labels={3: "猫"})
    command = ["export", str(tmp_path / "run"), "--format", "csv", "-o", str(tmp_path / "a.csv")]
    options = ["--labels", "1, 猫", "--grow", "-1", "--fps", "8/2", "--pixel-size", "10"]
    assert main([*command, *options]) == 0
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["time"], row["label"], row["area"]) for row in csv.DictReader(file)]
    assert rows == [(time, label, "1600") for time in ("0", "0.25") for label in "13"]
    assert "a.csv" in capsys.readouterr().out
    assert main([*command, "--fps", "fast"]) == 2
    assert capsys.readouterr().err.count("\n") == 1


def test_the_help_lists_every_format(capsys):
    assert main(["export", "--help"]) == 0
    shown = capsys.readouterr().out
    assert all(chosen.description in shown for chosen in FORMATS.values())
