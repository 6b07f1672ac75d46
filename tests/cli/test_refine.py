from pathlib import Path

import numpy as np
from PIL import Image

from masktrail.cli import main
from masktrail.runs.record import read_record


def test_settings_are_read_from_a_file_and_a_wrong_one_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for folder, picture in (("clip", np.zeros((8, 8, 3), np.uint8)), ("masks", np.eye(8) > 0)):
        Path(folder).mkdir()
        for name in "ab":
            Image.fromarray(picture).save(f"{folder}/{name}.png")
    line = ["refine", "clip", "masks", "-o", "run", "--settings", "mine.toml"]

    Path("mine.toml").write_text("[rigid]\nleast_rigidity = 2")
    assert main(line) == 2
    assert "rigid.least_rigidity" in capsys.readouterr().err

    Path("mine.toml").write_text("[rigid]\nleast_rigidity = 0.5")
    assert main(line) == 0
    assert "2 masks in" in capsys.readouterr().out
    assert read_record(Path("run")).settings["rigid"]["least_rigidity"] == 0.5
