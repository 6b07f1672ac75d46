"""A video file as a source: frame N is the Nth decoded picture, wherever reading starts.

Timestamps cannot number frames, so decoding notes landmarks as it goes, and a seek counts only
if it finds the very picture that was noted.
"""

import itertools
import tempfile
import threading
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import cv2
import numpy as np

from masktrail.arrays import Image
from masktrail.errors import InputError
from masktrail.media.decoder import Decoder, Landmark
from masktrail.media.source import Frames, FrameSource, fingerprint_files
from masktrail.media.truncation import is_cut_short

# A seek costs about as much as decoding this many frames, so closer landmarks gain nothing.
LANDMARK_SPACING = 24
# Passes that each move forward through the file get a decoder of their own, and never seek.
IDLE_DECODERS = 3
# A backward pass spools the frames after a landmark; a longer stretch is decoded in parts.
MOST_SPOOLED_BYTES = 2 << 30


class VideoFile(FrameSource):
    """Any self-contained file that FFmpeg decodes."""

    path: Path

    def __init__(self, path: Path) -> None:
        self.path = path
        # Re-entrant, because the garbage collector can close a reader at any moment.
        self._lock = threading.RLock()
        self._landmarks: list[Landmark] = []
        self._seekable = True
        self._decoded = 0
        self._count: int | None = None
        decoder = Decoder(path)
        first = self._advance(decoder)
        if first is None:
            decoder.close()
            raise InputError(f"No frame of {path} can be decoded. Check that it plays.")
        self._idle = [decoder]
        self._stored_wh = (first.width, first.height)
        self._transposed, self._flip = _orientation(first)
        self.size_wh = (first.height, first.width) if self._transposed else self._stored_wh
        self.fps = decoder.stream.average_rate or decoder.stream.guessed_rate
        seconds = (decoder.container.duration or 0) / av.time_base
        self.length_hint = decoder.stream.frames or round(seconds * (self.fps or 0)) or None

    def frames(self, start: int = 0, stop: int | None = None) -> Frames:
        if stop is not None and stop <= start:
            return
        with self._decoder_for(start) as decoder:
            for number in itertools.count(start) if stop is None else range(start, stop):
                while decoder.position <= number:
                    if self._advance(decoder) is None:
                        return
                yield self._upright(decoder.rgb(decoder.recall(number), self._stored_wh))

    def reversed_frames(self, start: int, stop: int) -> Frames:
        width, height = self.size_wh
        frame_bytes = height * width * 3
        most_spooled = max(MOST_SPOOLED_BYTES // frame_bytes, 1)
        if stop - max(start, self._decoded) > LANDMARK_SPACING:
            # Find the landmarks first, or everything up to `stop` would be spooled.
            list(self.frames(stop - 1, stop))
        with tempfile.TemporaryFile() as spool:
            while stop > start:
                first = max(start, self._nearest_entry(stop - 1), stop - most_spooled)
                spool.seek(0)
                spooled = sum(spool.write(frame.data) for frame in self.frames(first, stop))
                for offset in reversed(range(0, spooled, frame_bytes)):
                    frame = np.empty((height, width, 3), np.uint8)
                    spool.seek(offset)
                    spool.readinto(frame.data)
                    yield frame
                stop = first if self._count is None else min(first, self._count)

    def count(self) -> int:
        with self._decoder_for(self._decoded) as decoder:
            while self._count is None:
                self._advance(decoder)
        return self._count

    def fingerprint(self) -> str:
        return fingerprint_files([self.path])

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _advance(self, decoder: Decoder) -> av.VideoFrame | None:
        """Decode one frame, and note what it tells about the file."""
        number = decoder.position
        frame = decoder.advance()
        if frame is None:
            self.truncated = decoder.broke or is_cut_short(self.path, decoder.stream)
            self._count = number
            return None
        with self._lock:
            self._decoded = max(self._decoded, number + 1)
            last = self._landmarks[-1] if self._landmarks else None
            if (
                frame.key_frame
                and frame.pts is not None
                and (
                    not last or (number >= last.number + LANDMARK_SPACING and frame.pts > last.pts)
                )
            ):
                self._landmarks.append(Landmark(number, frame.pts, decoder.checksum(frame)))
        return frame

    def _entry_landmarks(self, number: int) -> list[Landmark]:
        """The last two landmarks up to frame `number`; none if reading must start at frame 0."""
        found = bisect_right(self._landmarks, number, key=lambda landmark: landmark.number)
        return self._landmarks[found - 2 : found] if found > 1 and self._seekable else []

    def _nearest_entry(self, number: int) -> int:
        landmarks = self._entry_landmarks(number)
        return landmarks[-1].number if landmarks else 0

    @contextmanager
    def _decoder_for(self, number: int) -> Iterator[Decoder]:
        """Lend the decoder that reaches frame `number` soonest."""
        decoder = self._take_idle(number) or self._open_near(number)
        reusable = False
        try:
            yield decoder
            reusable = True
        except GeneratorExit:
            reusable = True
            raise
        finally:
            # An interrupt can leave a decoder between two frames, and so miscounting.
            if reusable:
                self._park(decoder)
            else:
                decoder.close()

    def _park(self, decoder: Decoder) -> None:
        with self._lock:
            self._idle.append(decoder)
            if len(self._idle) > IDLE_DECODERS:
                self._idle.pop(0).close()

    def _take_idle(self, number: int) -> Decoder | None:
        with self._lock:
            entry = self._nearest_entry(number)
            useful = [
                idle for idle in self._idle if idle.earliest <= number and idle.position >= entry
            ]
            if not useful:
                return None
            nearest = max(useful, key=lambda idle: idle.position)
            self._idle.remove(nearest)
            return nearest

    def _open_near(self, number: int) -> Decoder:
        if landmarks := self._entry_landmarks(number):
            # Some containers land after the time asked for, so the landmark before is tried too.
            for aim in reversed(landmarks):
                decoder = Decoder(self.path)
                if decoder.seek(landmarks[-1], aim.pts):
                    return decoder
                decoder.close()
            self._seekable = False
        return Decoder(self.path)

    def _upright(self, pixels: np.ndarray) -> Image:
        if self._transposed:
            pixels = cv2.transpose(pixels)
        if self._flip is not None:
            pixels = cv2.flip(pixels, self._flip)
        return np.ascontiguousarray(pixels)


def _orientation(frame: av.VideoFrame) -> tuple[bool, int | None]:
    """Whether a player transposes the picture, and the `cv2.flip` code that it applies next."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, None
    (x_to_x, x_to_y, _), (y_to_x, y_to_y, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(
        3, 3
    )
    transposed = bool(abs(x_to_y) > abs(x_to_x))
    mirrors = (y_to_x < 0, x_to_y < 0) if transposed else (x_to_x < 0, y_to_y < 0)
    return transposed, {(True, False): 1, (False, True): 0, (True, True): -1}.get(mirrors)
