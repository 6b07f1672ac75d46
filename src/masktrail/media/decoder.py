"""One pass of FFmpeg through a video file."""

import zlib
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from masktrail.errors import InputError

# Containers that hold their own pictures. Playlists and scripts, which name other files and
# addresses, are left out.
SELF_CONTAINED_FORMATS = (
    "apng,asf,av1,avi,cine,dnxhd,dv,flv,gif,h263,h264,hevc,ivf,jpeg_pipe,m4v,matroska,mjpeg,mov,"
    "mpeg,mpegts,mpegvideo,mxf,nut,obu,ogg,rm,ser,vc1,vvc,wtv,yuv4mpegpipe"
)
# Neighbouring spans share a keyframe, so the next read often starts just behind the last one.
REMEMBERED_FRAMES = 2


class Landmark(NamedTuple):
    """A picture at which decoding can begin, with the means to recognise it after a seek."""

    number: int
    pts: int
    checksum: int


def open_container(path: Path) -> InputContainer:
    """Open a local file that holds a video stream."""
    options = {"protocol_whitelist": "file", "format_whitelist": SELF_CONTAINED_FORMATS}
    try:
        container = av.open(
            f"file:{path.absolute()}", container_options=options, metadata_errors="ignore"
        )
    except av.FFmpegError as error:
        cause = error.strerror if isinstance(error, OSError) else "damaged, or not a video"
        raise InputError(
            f"Cannot read {path} ({cause}). Give a video file, a folder of images "
            "or a multi-page TIFF."
        ) from error
    if not container.streams.video:
        container.close()
        raise InputError(f"{path} has no video stream. Give a file with pictures in it.")
    return container


class Decoder:
    """Counts decoded frames, which is the only numbering that holds for every file."""

    def __init__(self, path: Path) -> None:
        self.container = open_container(path)
        self.stream = self.container.streams.video[0]
        if isinstance(best := self.container.streams.best("video"), av.VideoStream):
            self.stream = best
        self.position = 0
        """The number of the next frame to be decoded."""
        self.broke = False
        self._recent: deque[av.VideoFrame] = deque(maxlen=REMEMBERED_FRAMES)
        self._pictures = self._decode()
        self._reformatter = VideoReformatter()

    @property
    def earliest(self) -> int:
        """The first frame that `recall` still has."""
        return self.position - len(self._recent)

    def recall(self, number: int) -> av.VideoFrame:
        """A frame from `earliest` up to, and not including, `position`."""
        return self._recent[number - self.position]

    def advance(self) -> av.VideoFrame | None:
        """Decode the next frame, if there is one."""
        frame = next(self._pictures, None)
        if frame is not None:
            self._recent.append(frame)
            self.position += 1
        return frame

    def seek(self, landmark: Landmark, pts: int) -> bool:
        """Seek to `pts` and decode up to `landmark`; false if that very picture does not come."""
        try:
            self.container.seek(pts, stream=self.stream)
        except av.FFmpegError:
            return False
        for frame in self._pictures:
            if frame.pts is None or frame.pts > landmark.pts:
                break
            if frame.pts == landmark.pts and self.checksum(frame) == landmark.checksum:
                self._recent.append(frame)
                self.position = landmark.number + 1
                return True
        return False

    def rgb(self, frame: av.VideoFrame, size_wh: tuple[int, int]) -> np.ndarray:
        """A frame's pixels as stored, scaled if the stream has changed size."""
        return self._reformatter.reformat(frame, *size_wh, "rgb24", threads=1).to_ndarray()

    def checksum(self, frame: av.VideoFrame) -> int:
        """Of the picture, not of its planes, whose padding is arbitrary."""
        return zlib.crc32(self.rgb(frame, (frame.width, frame.height)).tobytes())

    def close(self) -> None:
        self.container.close()

    def _decode(self) -> Iterator[av.VideoFrame]:
        started = False
        try:
            for packet in self.container.demux(self.stream):
                try:
                    frames = self.stream.decode(packet)
                except av.InvalidDataError:
                    # A recording or a seek may begin with packets that refer to earlier ones.
                    if started:
                        raise
                    continue
                started = started or bool(frames)
                yield from frames
        except av.FFmpegError:
            self.broke = True
            try:
                yield from self.stream.decode(None)
            except av.FFmpegError:
                return
