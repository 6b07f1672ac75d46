"""Writing an MP4 that browsers play."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from masktrail.arrays import Image
from masktrail.media.atomic import whole_file

# A preview should cost less than the masks; CRF 20 keeps thin outlines visible.
ENCODER_OPTIONS = {"preset": "veryfast", "crf": "20"}
# FFmpeg's AVCOL_SPC_BT709: the stream's tag is numbered differently from the scaler's.
BT709_MATRIX = 1


@contextmanager
def write_video(
    path: Path, size_wh: tuple[int, int], fps: Fraction
) -> Iterator[Callable[[Image], None]]:
    """Give a function that appends an RGB frame to an H.264 file, which appears at the end.

    Browsers play only 4:2:0, which needs even sides, so an odd side repeats its last pixel.
    """
    extra_x, extra_y = size_wh[0] % 2, size_wh[1] % 2
    reformatter = VideoReformatter()
    with (
        whole_file(path) as partial,
        av.open(f"file:{partial}", "w", "mp4", options={"movflags": "faststart"}) as container,
    ):
        stream = container.add_stream("libx264", fps, ENCODER_OPTIONS)
        stream.width, stream.height = size_wh[0] + extra_x, size_wh[1] + extra_y
        stream.pix_fmt = "yuv420p"
        stream.colorspace, stream.color_range = BT709_MATRIX, ColorRange.MPEG
        stream.color_primaries, stream.color_trc = ColorPrimaries.BT709, ColorTrc.BT709

        def append(image: Image) -> None:
            padded = np.pad(image, ((0, extra_y), (0, extra_x), (0, 0)), "edge")
            frame = reformatter.reformat(
                av.VideoFrame.from_ndarray(padded, "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
            )
            container.mux(stream.encode(frame))

        yield append
        container.mux(stream.encode(None))
