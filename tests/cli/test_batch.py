from fractions import Fraction

import av
import numpy as np
from PIL import Image

import masktrail
from masktrail.cli import main


def write_video(path, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", Fraction(25), width=176, height=120)
        for frame in [*(av.VideoFrame.from_ndarray(f, "rgb24") for f in frames), None]:
            container.mux(stream.encode(frame))


def test_a_bad_video_is_named_and_the_rest_are_done(tmp_path, puppets, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames, truths = puppets(4, (2, (200, 60, 50), 10, 10, 36, 36, 3))
    write_video("good.mp4", frames)
    (tmp_path / "bad.mp4").write_bytes(b"no video")
    for name in ("good", "bad"):
        Image.fromarray(np.kron(truths[0] == 2, np.ones((2, 2), bool))).save(f"{name}.png")
    (tmp_path / "s.toml").write_text("smoothness = 3")
    command = ["batch", ".", "--masks", ".", "-o", "runs", "--settings", "s.toml", "--workers", "1"]

    assert main(command) == 1
    printed = capsys.readouterr()
    assert printed.out.startswith("1 done, 0 skipped as finished, 1 failed")
    assert "Failed: bad: Cannot read" in printed.out
    assert "[1/2] good: 4 masks" in printed.err
    assert printed.err.count("scaled to 176x120") == 1
    assert masktrail.open_run("runs/good").record.settings["smoothness"] == 3

    (tmp_path / "val.txt").write_bytes(b"\xef\xbb\xbfgood\r\n\r\n")
    assert main([*command, "--names", "val.txt"]) == 0
    assert capsys.readouterr().out.startswith("0 done, 1 skipped as finished, 0 failed")


def test_cosegmentation_takes_no_preset(capsys):
    assert main(["batch", "videos", "-o", "runs", "--cosegment", "--preset", "fast"]) == 2
    assert "not both" in capsys.readouterr().err
