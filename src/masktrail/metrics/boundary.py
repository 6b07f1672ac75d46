"""DAVIS's boundary measure, F."""

import math

import cv2
import numpy as np

from masktrail.arrays import Mask

TOLERANCE = 0.008
"""How far apart two outlines may be and still match, as a share of the frame's diagonal."""


def boundary_tolerance(frame_shape: tuple[int, ...]) -> int:
    """The tolerance in pixels for a whole `(H, W)` frame."""
    return math.ceil(TOLERANCE * math.hypot(*frame_shape))


def boundary_similarity(predicted: Mask, truth: Mask, tolerance: int) -> float:
    """The harmonic mean of the outlines' precision and recall; 1 if neither has an outline."""
    ours, theirs = _outline(predicted), _outline(truth)
    if not ours.any() or not theirs.any():
        return float(ours.any() == theirs.any())
    precision = _share_near(ours, theirs, tolerance)
    recall = _share_near(theirs, ours, tolerance)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _outline(mask: Mask) -> Mask:
    """The pixels that differ from the one to the right, below, or both."""
    outline = np.zeros(mask.shape, np.bool_)
    outline[:, :-1] |= mask[:, :-1] != mask[:, 1:]
    outline[:-1] |= mask[:-1] != mask[1:]
    outline[:-1, :-1] |= mask[:-1, :-1] != mask[1:, 1:]
    return outline


def _share_near(outline: Mask, target: Mask, radius: int) -> float:
    squares = np.arange(-radius, radius + 1) ** 2
    disc = np.add.outer(squares, squares) <= radius**2
    near = cv2.dilate(target.view(np.uint8), disc.view(np.uint8))
    return float(near[outline].mean())
