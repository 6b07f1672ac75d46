"""An edge map from gradients of brightness, colour and texture, in place of gPb."""

import cv2
import numpy as np

from masktrail.arrays import Floats, Image
from masktrail.cues.local import CHROMA_WEIGHT

SCALES = (0.8, 2.0)
TEXTURE_SCALE = 3.0
"""Cells over which the fine gradients' strength is averaged, as a measure of texture."""


def blurred(planes: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(planes, (0, 0), sigma), np.float32)


def steepness(planes: Floats) -> Floats:
    """`(H, W)`: the length of the gradient over all channels, per cell."""
    x, y = (cv2.Sobel(planes, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    squares = np.asarray(x * x + y * y, np.float32)
    if squares.ndim == 3:
        squares = np.asarray(cv2.transform(squares, np.ones((1, squares.shape[2]))), np.float32)
    return np.sqrt(squares)


def weighted_lab(lab: Image) -> Floats:
    """Lab in which distance follows how much a difference tells."""
    return lab * np.array([1, CHROMA_WEIGHT, CHROMA_WEIGHT], np.float32)


def edge_map(lab: Image) -> Floats:
    """About 1 on an average edge of this picture. Inside a busy texture, edges count for less."""
    colours = weighted_lab(lab)
    fine, coarse = (steepness(blurred(colours, scale)) * np.float32(scale) for scale in SCALES)
    texture = blurred(fine, TEXTURE_SCALE)
    strength = fine + coarse + steepness(texture) * np.float32(TEXTURE_SCALE)
    return np.asarray(strength / (2 * (texture + fine.mean()) + 1), np.float32)
