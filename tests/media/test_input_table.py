"""Files as users bring them, from the command line to the masks on disk."""

import io
import json
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from masktrail.cli import main

LENGTH = 10


def blurred(shape, seed):
    return cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 25, shape), (0, 0), 1)[..., None]


TRUTHS = [np.pad(np.ones((24, 24), bool), ((20, 20), (16 + n, 56 - n))) for n in range(LENGTH)]
FRAMES = [
    np.where(
        truth[..., None],
        np.roll(blurred(truth.shape, 0), n, axis=1) + np.array([200, 140, 90]),
        blurred(truth.shape, 1) + np.array([50, 70, 90]),
    ).astype(np.uint8)
    for n, truth in enumerate(TRUTHS)
]
SIDEWAYS = Image.Exif()
SIDEWAYS[274] = 6


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(TRUTHS[0]).save("mask.png")
    return lambda line: (main(line.split()), "".join(capsys.readouterr()))


def folder(name="{}.png", change=Image.fromarray, frames=FRAMES, **saving):
    Path("clip").mkdir()
    for number, frame in enumerate(frames, 1):
        change(frame).save(Path("clip", name.format(number)), **saving)
    for litter in (".DS_Store", "._1.png", "Thumbs.db", "notes.txt"):
        Path("clip", litter).write_text("litter")
    return "clip"


def in_mode(mode):
    return lambda frame: Image.fromarray(frame).convert(mode)


def twelve_bit(frame):
    return Image.fromarray(frame[..., 0].astype(np.uint16) << 4)


def stack():
    first, *rest = map(twelve_bit, FRAMES)
    first.save("clip.tif", save_all=True, append_images=rest)
    return "clip.tif"


def video(name, codec="libx264", pix_fmt="yuv420p", times=range(LENGTH), turns=0):
    with av.open(name, "w") as container:
        stream = container.add_stream(codec, 25, {"x265-params": "log-level=none:pools=1"})
        (stream.height, stream.width), stream.pix_fmt = np.rot90(TRUTHS[0], turns).shape, pix_fmt
        stream.set_display_rotation(-90 * turns)
        for time, pixels in zip(times, FRAMES, strict=True):
            frame = av.VideoFrame.from_ndarray(np.rot90(pixels, turns).copy())
            frame.pts = time
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return name


def masks(run_folder="run"):
    frames = json.loads(Path(run_folder, "run.json").read_text("utf-8"))["frames"]
    return [np.array(Image.open(f"{run_folder}/masks/{frame['name']}.png")) for frame in frames]


def least_overlap(found):
    pairs = zip(found, TRUTHS, strict=True)
    return min(((mask > 0) & truth).sum() / ((mask > 0) | truth).sum() for mask, truth in pairs)


SOURCES = {
    "accents": lambda: folder("été 2.{}.JPG"),
    "grey": lambda: folder("{}.bmp", in_mode("L")),
    "rgba": lambda: folder("{}.webp", in_mode("RGBA")),
    "cmyk": lambda: folder("{}.jpg", in_mode("CMYK")),
    "twelve-bit": lambda: folder("{}.pgm", twelve_bit),
    "exif": lambda: folder("{}.jpg", lambda f: Image.fromarray(np.rot90(f)), exif=SIDEWAYS),
    "stack": stack,
    "phone": lambda: video("clip.mov", "libx265", "yuv420p10le", turns=1),
    "uneven-and-late": lambda: video("clip.mp4", times=[90 + n * n for n in range(LENGTH)]),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_a_source_goes_through_every_command(run, kind):
    source = SOURCES[kind]()
    Image.fromarray(TRUTHS[6]).save("mask.png")
    assert run(f"propagate {source} --mask 6=mask.png -o run")[0] == 0
    assert least_overlap(masks()) > 0.8
    assert run(f"refine {source} run -o refined")[0] == 0
    assert least_overlap(masks("refined")) > 0.8
    assert run(f"explain {source} run -o explained")[0] == 0
    assert run("export run --format matte -o matte.mkv")[0] == 0
    with av.open("matte.mkv") as container:
        assert least_overlap([f.to_ndarray() >> 15 for f in container.decode(video=0)]) > 0.8


def indexed(values):
    picture = Image.fromarray(values.astype(np.uint8))
    picture.putpalette(np.random.default_rng(0).bytes(768))
    return picture


def as_jpeg(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=70)
    return file.getvalue()


WHITE = TRUTHS[0] * np.uint8(255)
RED = np.dstack([WHITE, 0 * WHITE, 0 * WHITE])
MASKS = {
    "indexed-255": (indexed(WHITE), 1),
    "indexed-id": (indexed(TRUTHS[0] * 7), 7),
    "grey-id": (Image.fromarray(TRUTHS[0] * np.uint8(3)), 3),
    "sixteen-bit": (Image.fromarray(TRUTHS[0] * np.uint16(700)), 700),
    "cut-out": (Image.fromarray(np.dstack([FRAMES[0], WHITE])), 1),
    "soft-brush": (Image.fromarray(cv2.GaussianBlur(RED, (0, 0), 2)), 1),
    "jpeg": (as_jpeg(RED), 1),
    "twice-the-size": (Image.fromarray(WHITE.repeat(2, 0).repeat(2, 1)), 1),
}


@pytest.mark.parametrize("kind", MASKS)
def test_a_mask_gives_its_one_label(run, kind):
    mask, label = MASKS[kind]
    if isinstance(mask, bytes):
        Path("mask.png").write_bytes(mask)
    else:
        mask.save("mask.png")
    assert run(f"propagate {folder()} --mask mask.png -o run")[0] == 0
    assert set(np.unique(masks())) == {0, label}
    assert least_overlap(masks()) > 0.8


def test_labels_stop_at_a_hard_cut_which_is_reported(run):
    other_shot = (blurred(TRUTHS[0].shape, 2) * 2 + np.array([60, 190, 60])).astype(np.uint8)
    status, said = run(
        f"propagate {folder(frames=FRAMES + [other_shot] * 4)} --mask mask.png -o run"
    )
    assert (status, "Cuts before frames: 10" in said) == (0, True)
    assert not np.any(masks()[LENGTH:])


@pytest.mark.parametrize("command", ["propagate", "cosegment"])
def test_a_truncated_video_keeps_its_frames_and_says_where_it_broke(run, command):
    path = Path(video("clip.mkv", "mjpeg", "yuvj420p"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    status, said = run(f"{command} {path} --mask mask.png -o run")
    assert status == 2
    assert 3 < len(masks()) < LENGTH
    assert f"after frame {len(masks()) - 1}" in said
    assert run("export run --format overlay -o a.mp4")[0] == 0
    with av.open("a.mp4") as container:
        assert len(list(container.decode(video=0))) == len(masks())


@pytest.mark.parametrize("command", ["propagate", "cosegment"])
def test_one_frame_gives_that_one_mask(run, command):
    assert run(f"{command} {folder(frames=FRAMES[:1])} --mask mask.png -o run")[0] == 0
    assert np.array_equal(masks(), TRUTHS[:1])
    assert run("export run --format webm -o a.webm")[0] == 0
