"""The video with its labels tinted, as an MP4 that browsers play."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageColor

from masktrail.arrays import Image
from masktrail.drawing import overlay
from masktrail.formats.options import ExportOptions
from masktrail.formats.pictures.output import Output
from masktrail.formats.shaping import shape_labels
from masktrail.media.encodings import for_browsers
from masktrail.runs.record import FrameRecord
from masktrail.runs.stored import StoredRun

SUFFIXES = (".mp4",)


def write(run: StoredRun, path: Path, options: ExportOptions, progress: Callable[[], None]) -> None:
    colours = {
        label: ImageColor.getrgb(name.colour)[:3]
        for label, name in run.record.labels.items()
        if name.colour
    }
    with closing(run.open_source()) as source:

        def tinted(frame: FrameRecord) -> Image:
            picture = cv2.convertScaleAbs(source.original(frame.index), alpha=255 / source.white)
            return overlay(
                np.asarray(picture, np.uint8), shape_labels(run.labels(frame), options), colours
            )

        pictures = map(tinted, run.record.frames)
        output = Output(path, run.record, source, source.colour_tags, progress)
        output.write_video(pictures, for_browsers(source.size_wh), options.fps)
