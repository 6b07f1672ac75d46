"""Frames and masks, in and out."""

from masktrail.media.atomic import whole_file
from masktrail.media.background import prefetch
from masktrail.media.legend import Legend
from masktrail.media.masks import fit_mask, read_mask, write_mask
from masktrail.media.opening import PathName, Video, open_source
from masktrail.media.source import FrameSource, TruncatedVideoError
from masktrail.media.stills import ArrayFrames, list_pictures

__all__ = [
    "ArrayFrames",
    "FrameSource",
    "Legend",
    "PathName",
    "TruncatedVideoError",
    "Video",
    "fit_mask",
    "list_pictures",
    "open_source",
    "prefetch",
    "read_mask",
    "whole_file",
    "write_mask",
]
