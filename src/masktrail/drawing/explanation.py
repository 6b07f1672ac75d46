"""A picture of what hides what, in the manner of the thesis's figure 5.6."""

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Image, Labels, unlabelled_value, values_in
from masktrail.drawing.overlay import SIDE_PER_OUTLINE, overlay
from masktrail.drawing.palette import label_colours

BLACK, WHITE, GREY = (0, 0, 0), (255, 255, 255), (128, 128, 128)
RED, GREEN, YELLOW = (255, 0, 0), (0, 220, 0), (255, 220, 0)

CHANGE_PALETTE = np.array([BLACK, RED, GREEN, YELLOW], np.uint8)
"""Unchanged, occluded, deoccluded, both."""
PART_PALETTE = np.array([BLACK, WHITE, RED, GREEN, GREY], np.uint8)
"""Outside, visible, occluded, deoccluded, hidden since before the reference frame."""

BACKDROP_BRIGHTNESS = 0.45
"""The frame under the marks: dim enough for any colour to stand out, and still recognisable."""
TINT = 0.6
"""The light that the colour of a change adds to that, so that the frame still shows."""
OWNER_SIDE = 2
"""Outline widths by which a boundary is thickened into its owner, to show whose it is."""


def draw_explanation(
    frame: Image, labels: Labels, changes: NDArray[np.uint8], owners: Labels
) -> Image:
    """Four panels, twice the frame's size: the frame and its labels, over changes and boundaries.

    A boundary has its owner's colour, or white for label 0, and lies on its owner's side.
    """
    grey = cv2.convertScaleAbs(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), alpha=BACKDROP_BRIGHTNESS)
    backdrop = np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), np.uint8)
    changed = cv2.addWeighted(backdrop, 1, CHANGE_PALETTE.take(changes, axis=0), TINT, 0)
    lower = np.hstack([np.asarray(changed, np.uint8), _boundaries(backdrop, labels, owners)])
    return np.vstack([np.hstack([frame, overlay(frame, labels)]), lower])


def _boundaries(backdrop: Image, labels: Labels, owners: Labels) -> Image:
    reach = max(round(OWNER_SIDE * min(labels.shape) / SIDE_PER_OUTLINE), 1)
    around = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)
    drawn = backdrop.copy()
    for owner in values_in(owners):
        if owner != unlabelled_value(owners):
            line = (owners == owner).view(np.uint8)
            x, y, width, height = cv2.boundingRect(line)
            rows, columns = (
                slice(max(y - reach, 0), y + height + reach),
                slice(max(x - reach, 0), x + width + reach),
            )
            band = (cv2.dilate(line[rows, columns], around) > 0) & (labels[rows, columns] == owner)
            drawn[rows, columns][band] = (
                label_colours(np.array(owner, owners.dtype)) if owner else WHITE
            )
    return drawn
