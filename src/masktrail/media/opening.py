"""Choose the source that reads what a user calls a video."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from masktrail.arrays import Image
from masktrail.errors import InputError
from masktrail.media.source import FrameSource
from masktrail.media.stills import PICTURE_SUFFIXES, ArrayFrames, PictureFolder, PictureStack

PathName: TypeAlias = str | os.PathLike[str]
Video: TypeAlias = PathName | Sequence[Image] | Image | FrameSource
"""A video file, a folder of images, a multi-page TIFF, or RGB frames in memory."""


def open_source(video: Video) -> FrameSource:
    """Open and check a video. A path is always a local one."""
    if isinstance(video, FrameSource):
        return video
    if not isinstance(video, str | os.PathLike):
        return ArrayFrames(video)
    path = Path(video)
    if path.is_dir():
        return PictureFolder(path)
    if not path.is_file():
        raise InputError(
            f"There is no file or folder {video}. Give a local video file, "
            "a folder of images or a multi-page TIFF."
        )
    if path.suffix.lower() in PICTURE_SUFFIXES:
        return PictureStack(path)
    # Loading FFmpeg takes time and memory that a folder of images does not need.
    from masktrail.media.video import VideoFile

    return VideoFile(path)
