"""Labels drawn over their frame."""

import cv2
import numpy as np

from masktrail.arrays import Image, Labels, unlabelled_value
from masktrail.drawing.palette import label_colours
from masktrail.errors import InputError

# Strong enough to tell objects apart, and weak enough to see what lies under the mask.
TINT_OPACITY = 0.4
# Pixels of the shorter side to one of outline: two at 480p, which survive video compression.
SIDE_PER_OUTLINE = 240


def overlay(frame: Image, labels: Labels) -> Image:
    """A copy of `frame` with each object tinted, and outlined just inside its edge."""
    if labels.dtype not in (np.uint8, np.uint16):
        raise InputError(f"The labels are {labels.dtype}. Give uint8 or uint16.")
    if labels.shape != frame.shape[:2]:
        raise InputError(
            f"Labels of shape {labels.shape} do not fit a frame of shape {frame.shape}. "
            "Give them one size."
        )
    reach = max(round(min(labels.shape) / SIDE_PER_OUTLINE), 1)
    around = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1))
    on_edge = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, around) > 0
    inside = (labels > 0) & (labels != unlabelled_value(labels))

    ids = labels[inside]
    colours = label_colours(np.arange(int(ids.max(initial=0)) + 1, dtype=labels.dtype))[ids]
    opacity = np.where(on_edge[inside], np.float32(1), np.float32(TINT_OPACITY))[:, None]
    drawn = frame.copy()
    drawn[inside] = np.rint(opacity * colours + (1 - opacity) * frame[inside])
    return drawn
