"""An object tends to stay in one piece, so a patch that drifts off it is likely something else."""

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Floats, Mask

MINOR = 0.5
"""A piece with less than this share of the heaviest one's weight is a stray."""

STRAY_COST = np.float32(2.5)
"""Log-odds that a stray loses. A part that an occluder has cut off is sure enough to remain."""

_BRIDGE = np.ones((9, 9), np.uint8)
"""Cells this close are of one piece."""


def number_pieces(mask: Mask) -> NDArray[np.int32]:
    """The cells in and around each piece, numbered from 1."""
    return np.asarray(
        cv2.connectedComponents(cv2.dilate(mask.view(np.uint8), _BRIDGE))[1], np.int32
    )


def strays(weights: Floats) -> Mask:
    """The cells in and around the minor pieces of those with a positive weight."""
    pieces = number_pieces(weights > 0)
    if pieces.max() <= 1:
        return np.zeros(weights.shape, bool)
    totals = np.bincount(pieces.ravel(), np.maximum(weights, 0).ravel())
    minor = totals < MINOR * totals.max()
    minor[0] = False
    return np.asarray(minor[pieces])
