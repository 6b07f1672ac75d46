"""Sources in which any frame can be read directly: picture files and arrays."""

import hashlib
import re
import threading
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags
from PIL.ImageFile import ImageFile

from masktrail.arrays import Image
from masktrail.errors import InputError
from masktrail.media.depth import used_range
from masktrail.media.limits import check_size
from masktrail.media.pictures import decode_picture, open_picture, readable, upright_size
from masktrail.media.source import Frames, FrameSource, fingerprint_files

PICTURE_SUFFIXES = frozenset(
    {".bmp", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)


def natural_key(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts `2` before `10`."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if part.isdecimal() else part for part in parts], name


def list_pictures(folder: Path) -> dict[str, Path]:
    """A folder's picture files by stem, in natural order, without hidden and other files."""
    with readable(folder):
        paths = [
            path
            for path in folder.iterdir()
            if path.suffix.lower() in PICTURE_SUFFIXES
            and not path.name.startswith(".")
            and not path.is_dir()
        ]
    if not paths:
        raise InputError(f"{folder} holds no images. Give the folder that has them directly in it.")
    pictures: dict[str, Path] = {}
    for path in sorted(paths, key=lambda path: (natural_key(path.stem), path.name)):
        if (twin := pictures.setdefault(path.stem, path)) is not path:
            raise InputError(f"{twin} and {path} name the same frame. Remove or rename one.")
    return pictures


class StillFrames(FrameSource):
    """A source of known length that decodes each frame by itself."""

    length_hint: int

    @abstractmethod
    def _pixels(self, index: int) -> NDArray[Any]:
        """A frame as `decode_picture` gives it."""

    @abstractmethod
    def _describe(self, index: int) -> str:
        """How a message names a frame."""

    def count(self) -> int:
        return self.length_hint

    def frames(self, start: int = 0, stop: int | None = None) -> Frames:
        return (self._read(index) for index in range(self.count())[start:stop])

    def reversed_frames(self, start: int, stop: int) -> Frames:
        return (self._read(index) for index in reversed(range(self.count())[start:stop]))

    @cached_property
    def white(self) -> int:
        if self._is_8_bit:
            return 255
        return min(int(self._deep_range[1]), 65535) if _is_16_bit(self._pixels(0).dtype) else 65535

    def original(self, index: int) -> NDArray[Any]:
        if self._is_8_bit or not 0 <= index < self.count():
            return self.frame(index)
        pixels = self._checked(index)
        if not _is_16_bit(pixels.dtype):
            pixels = self._scaled(pixels, self.white)
        return _as_rgb(pixels.astype(np.uint16, copy=False))

    @cached_property
    def _is_8_bit(self) -> bool:
        return bool(self._pixels(0).dtype == np.uint8)

    def _read(self, index: int) -> Image:
        pixels = self._checked(index)
        return _as_rgb(
            pixels if pixels.dtype == np.uint8 else self._scaled(pixels, 255).astype(np.uint8)
        )

    def _checked(self, index: int) -> NDArray[Any]:
        pixels = self._pixels(index)
        self._check_size(index, (pixels.shape[1], pixels.shape[0]))
        return pixels

    def _scaled(self, pixels: NDArray[Any], top: int) -> NDArray[Any]:
        black, white = (0, 255) if pixels.dtype == np.uint8 else self._deep_range
        levels = (np.nan_to_num(pixels).astype(np.float32) - black) * (top / (white - black))
        return np.asarray(np.rint(levels.clip(0, top)))

    def _check_size(self, index: int, size_wh: tuple[int, int]) -> None:
        if index == 0 and not hasattr(self, "size_wh"):
            check_size(*size_wh, self.path or "The video")
            self.size_wh = size_wh
        if size_wh != self.size_wh:
            raise InputError(
                f"{self._describe(index)} is {size_wh[0]}x{size_wh[1]}, but {self._describe(0)} "
                f"is {self.size_wh[0]}x{self.size_wh[1]}. Make all frames one size."
            )

    @cached_property
    def _deep_range(self) -> tuple[float, float]:
        return used_range(self._pixels, self.count())


def _is_16_bit(depth: np.dtype[Any]) -> bool:
    return depth.kind == "u" and depth.itemsize == 2


def _as_rgb(pixels: NDArray[Any]) -> NDArray[Any]:
    return np.dstack([pixels] * 3) if pixels.ndim == 2 else np.ascontiguousarray(pixels)


class PictureFolder(StillFrames):
    """A folder with one picture file to a frame."""

    def __init__(self, path: Path) -> None:
        self.path = path
        pictures = list_pictures(path)
        self._files = list(pictures.values())
        self._numbers = {name: index for index, name in enumerate(pictures)}
        self.length_hint = len(self._files)
        for index, file in enumerate(self._files):
            with readable(file), open_picture(file) as picture:
                self._check_size(index, upright_size(picture))

    def frame_name(self, index: int) -> str:
        return self._files[index].stem

    def frame_named(self, name: str) -> int | None:
        return self._numbers.get(name)

    def fingerprint(self) -> str:
        # The names count, because the masks take them.
        described = ascii([*self._numbers, fingerprint_files(self._files)])
        return hashlib.sha256(described.encode()).hexdigest()

    def _describe(self, index: int) -> str:
        return str(self._files[index])

    def _pixels(self, index: int) -> NDArray[Any]:
        file = self._files[index]
        with readable(file), open_picture(file) as picture:
            return decode_picture(picture, file)


class PictureStack(StillFrames):
    """A multi-page TIFF, or a single picture as a video of one frame."""

    path: Path

    def __init__(self, path: Path) -> None:
        self.path = path
        self._turning = threading.Lock()
        # Kept open because it remembers where the pages lie: reopening would walk them again.
        self._picture: ImageFile | None = None
        with readable(path), open_picture(path) as picture:
            self.length_hint = getattr(picture, "n_frames", 1) if picture.format != "MPO" else 1
            _check_imagej_layout(picture, self.length_hint, path)
            for index in range(self.length_hint):
                picture.seek(index)
                self._check_size(index, upright_size(picture))

    def fingerprint(self) -> str:
        return fingerprint_files([self.path])

    def close(self) -> None:
        with self._turning:
            if self._picture is not None:
                self._picture.close()
                self._picture = None

    def _describe(self, index: int) -> str:
        return f"Page {index} of {self.path}" if index else "its first page"

    def _pixels(self, index: int) -> NDArray[Any]:
        with self._turning, readable(self.path):
            if self.length_hint == 1:
                with open_picture(self.path) as picture:
                    return decode_picture(picture, self.path)
            self._picture = self._picture or open_picture(self.path)
            self._picture.seek(index)
            return decode_picture(self._picture, self.path)


def _check_imagej_layout(picture: ImageFile, pages: int, path: Path) -> None:
    """Refuse a stack from ImageJ or Fiji whose pages are not its frames."""
    notes = (
        picture.getexif().get(ExifTags.Base.ImageDescription) if picture.format == "TIFF" else ""
    )
    if not (isinstance(notes, str) and notes.startswith("ImageJ=")):
        return
    counts = {key: int(count) for key, count in re.findall(r"^(\w+)=(\d{1,9})$", notes, re.M)}
    if counts.get("images", 0) > pages:
        raise InputError(
            f"{path} lists {pages} of its {counts['images']} pictures, as ImageJ does above 4 GB. "
            "Save it as an image sequence."
        )
    axes = [axis for axis in ("channels", "slices", "frames") if counts.get(axis, 1) > 1]
    if len(axes) > 1:
        raise InputError(
            f"{path} has both {axes[0]} and {axes[1]}. Save one sequence of it as a stack."
        )


class ArrayFrames(StillFrames):
    """RGB frames in a list, an `(N, H, W, 3)` array, or anything else that can be indexed."""

    def __init__(self, frames: Sequence[Image] | Image) -> None:
        if not (hasattr(frames, "__len__") and hasattr(frames, "__getitem__")):
            raise InputError(
                f"A video cannot be a {type(frames).__name__}. Give a path or a list of frames, "
                "or use Tracker for frames that arrive one by one."
            )
        if len(frames) == 0:
            raise InputError("The video has no frames. Give at least one.")
        self._frames = frames
        self.length_hint = len(frames)
        # Other sequences may decode on demand, so their frames are checked as they are read.
        for index in range(len(frames) if isinstance(frames, list | tuple) else 1):
            height, width = self._pixels(index).shape[:2]
            self._check_size(index, (width, height))

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr(self.size_wh).encode())
        for frame in self.frames():
            digest.update(frame.data)
        return digest.hexdigest()

    def _describe(self, index: int) -> str:
        return f"Frame {index}" if index else "frame 0"

    def _pixels(self, index: int) -> NDArray[Any]:
        frame = np.asarray(self._frames[index])
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or frame.size == 0:
            raise InputError(
                f"Frame {index} is {frame.dtype} with shape {frame.shape}. "
                "Give RGB uint8 frames of shape (H, W, 3)."
            )
        return frame
