import shutil
from pathlib import Path

import pytest
from PIL import Image

import masktrail
from masktrail.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, puppets):
    monkeypatch.chdir(tmp_path)
    frames, truths = puppets(4, (2, (200, 60, 50), 30, 30, 40, 40, 3))
    Path("clip").mkdir()
    for index, frame in enumerate(frames):
        Image.fromarray(frame).save(f"clip/{index}.png")
    masktrail.propagate_to_folder("clip", {0: truths[0] == 2}, "run")


def test_a_report_replaces_only_a_report(run, capsys):
    assert main(["report", "run", "--drift", "--truth", "run"]) == 0
    assert capsys.readouterr().out == f"Report: {Path('run', 'report.html')}\n"
    assert main(["report", "run"]) == 0
    Path("mine.html").write_text("<p>My page</p>")
    for output in ("mine.html", "run/run.json", "clip"):
        assert main(["report", "run", "-o", output]) == 2
        assert output in capsys.readouterr().err.replace("\\", "/")
    assert Path("mine.html").read_text() == "<p>My page</p>"


def test_without_its_video_a_run_has_a_report_but_no_drift(run, capsys):
    shutil.rmtree("clip")
    assert main(["report", "run", "--drift"]) == 2
    assert not Path("run/report.html").exists()
    assert main(["report", "run", "-o", "new/page.html"]) == 0
    assert "masks alone" in capsys.readouterr().err
    assert "without their video" in Path("new/page.html").read_text(encoding="utf-8")
