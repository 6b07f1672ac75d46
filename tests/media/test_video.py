import itertools
from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest

from masktrail.errors import InputError
from masktrail.media import open_source, video
from masktrail.media.decoder import Decoder

LENGTH = 130
TEXTURE = np.kron(
    np.random.default_rng(0).integers(0, 255, (6, 80, 3), np.uint8), np.ones((8, 8, 1), np.uint8)
)
B_FRAMES = {"x264-params": "keyint=25:bframes=3:b-adapt=0:scenecut=0"}
OPEN_GOP = {"x264-params": B_FRAMES["x264-params"] + ":open-gop=1"}
ONE_GOP = {"x264-params": "keyint=infinite:scenecut=0"}
HEVC = {"x265-params": "keyint=25:log-level=none:pools=1", "preset": "ultrafast"}


def encode(path, codec="libx264", options=B_FRAMES, pix_fmt="yuv420p", times=None, turn=None):
    layout = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(path, "w", options=layout) as container:
        stream = container.add_stream(codec, 25, options)
        stream.width, stream.height, stream.pix_fmt = 64, 48, pix_fmt
        if turn:
            stream.set_display_rotation(*turn)
        for index, time in enumerate(times or range(LENGTH)):
            frame = av.VideoFrame.from_ndarray(TEXTURE[:, index : index + 64].copy(), "rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def decode(path):
    with av.open(path) as container:
        return np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


@pytest.fixture
def decoded_frames(monkeypatch):
    calls = []
    advance = Decoder.advance
    monkeypatch.setattr(Decoder, "advance", lambda self: calls.append(1) or advance(self))
    return calls


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("b-frames.mp4", {}),
        ("open-gop.mkv", {"options": OPEN_GOP}),
        ("one-gop.mp4", {"options": ONE_GOP}),
        ("variable.mp4", {"times": list(itertools.accumulate([1, 4, 1, 9, 2] * 26))}),
        ("late.ts", {"times": range(900, 900 + LENGTH)}),
        ("no-timestamps.h264", {}),
        ("reordered.avi", {}),
        ("intra.avi", {"codec": "mjpeg", "options": {}, "pix_fmt": "yuvj420p"}),
        ("ten-bit.mov", {"codec": "libx265", "options": HEVC, "pix_fmt": "yuv420p10le"}),
    ],
)
def test_frame_n_is_one_picture_however_it_is_reached(tmp_path, name, how):
    path = encode(tmp_path / name, **how)
    expected = decode(path)
    assert len(expected) == LENGTH
    with closing(open_source(path)) as source:
        assert np.array_equal(list(source.reversed_frames(3, LENGTH + 50)), expected[:2:-1])
        for start in (101, 76, 75, 74, 0, 128, 49):
            assert np.array_equal(list(source.frames(start, start + 4)), expected[start:][:4])
        assert np.array_equal(list(source.frames()), expected)
        assert (source.count(), source.truncated) == (LENGTH, False)


@pytest.mark.parametrize(("name", "options"), [("a.mp4", B_FRAMES), ("a.h264", ONE_GOP)])
def test_reading_span_after_span_both_ways_is_linear(tmp_path, decoded_frames, name, options):
    with closing(open_source(encode(tmp_path / name, options=options))) as source:
        for start in range(0, LENGTH - 5, 5):
            list(source.frames(start, start + 6))
            list(source.reversed_frames(start, start + 6))
    assert len(decoded_frames) <= 3 * LENGTH


def test_a_backward_pass_seeks(tmp_path, decoded_frames):
    with closing(open_source(encode(tmp_path / "a.mp4"))) as source:
        source.count()
        next(source.reversed_frames(0, LENGTH))
    assert len(decoded_frames) <= LENGTH + 25


def test_a_stretch_longer_than_the_spool_is_reversed_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "MOST_SPOOLED_BYTES", 40 * 64 * 48 * 3)
    path = encode(tmp_path / "a.mp4", options=ONE_GOP)
    with closing(open_source(path)) as source:
        assert np.array_equal(list(source.reversed_frames(0, LENGTH)), decode(path)[::-1])


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_rotation_tag_is_applied(tmp_path, degrees, mirrored):
    path = encode(tmp_path / "phone.mp4", times=range(2), turn=(degrees, mirrored))
    expected = np.rot90(decode(path)[0], degrees // 90)
    with closing(open_source(path)) as source:
        assert source.size_wh == expected.shape[1::-1]
        assert np.array_equal(source.frame(0), expected[:, ::-1] if mirrored else expected)


def test_a_wrong_frame_count_in_the_header_changes_nothing(tmp_path):
    path = encode(tmp_path / "a.avi", "mjpeg", {}, "yuvj420p", range(10))
    data = bytearray(path.read_bytes())
    length_field = data.index(b"strh") + 40
    data[length_field] = 99
    path.write_bytes(data)
    with closing(open_source(path)) as source:
        assert (source.length_hint, source.count(), source.truncated) == (99, 10, False)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_truncated_video_gives_its_first_frames_and_says_so(tmp_path, name):
    path = encode(tmp_path / name)
    whole = decode(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with closing(open_source(path)) as source:
        frames = list(source.frames())
        assert source.truncated
        assert 25 < len(frames) < LENGTH
        assert np.array_equal(frames[:25], whole[:25])
        assert np.array_equal(list(source.reversed_frames(0, LENGTH)), frames[::-1])
        with pytest.raises(InputError, match=f"breaks off after {len(frames)} frames"):
            source.frame(LENGTH - 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("empty.mp4", ""),
        ("text.mp4", "not a video"),
        ("list.mp4", "ffconcat version 1.0\nfile real.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_playlists_and_other_files_are_refused(tmp_path, name, text):
    encode(tmp_path / "real.ts", times=range(5))
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="not a video"):
        open_source(tmp_path / name)


def test_a_name_that_looks_like_a_protocol_is_a_file(tmp_path, monkeypatch):
    encode(tmp_path / "a.mp4", times=range(3)).rename(tmp_path / "take:1.mp4")
    monkeypatch.chdir(tmp_path)
    with closing(open_source("take:1.mp4")) as source:
        assert source.count() == 3
