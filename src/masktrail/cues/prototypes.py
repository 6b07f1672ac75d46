"""How far a cell is from looking like any part of a label, in colour, roughness and height."""

from dataclasses import dataclass

import cv2
import numpy as np

from masktrail.arrays import Floats, Image
from masktrail.cues.textons import k_means, nearest_centres

MOST_PROTOTYPES, LEAST_MEMBERS = 24, 8
LAB_SCALE = np.array([1 / 16, 1 / 4, 1 / 4], np.float32)
"""Shading changes L far more than it does a and b."""
ROUGHNESS_SCALE = 2.1
HEIGHT_SCALE = 4.0
"""The distance from the top of the frame to its bottom: sky is above, and ground below."""


def describe(lab: Image) -> Floats:
    """`(H, W, 11)` for a picture of a whole frame. A distance of 1 is a slight difference."""
    picture = lab.astype(np.float32)
    colours = [
        cv2.GaussianBlur(picture, (0, 0), sigma) * (weight * LAB_SCALE)
        for sigma, weight in ((0.8, 1.0), (2.5, 0.7))
    ]
    slopes = [np.abs(cv2.Sobel(picture[..., 0], -1, dx, 1 - dx, ksize=1)) for dx in (1, 0)]
    roughness = [
        np.log(cv2.GaussianBlur(slope, (0, 0), sigma) + 1.5) * ROUGHNESS_SCALE
        for slope in slopes
        for sigma in (1.2, 3)
    ]
    heights = np.linspace(0, HEIGHT_SCALE, len(lab), dtype=np.float32)[:, None]
    return np.dstack([*colours, *roughness, np.broadcast_to(heights, lab.shape[:2])])


@dataclass(frozen=True)
class Prototypes:
    centres: Floats

    @classmethod
    def learn(cls, described: Floats) -> "Prototypes":
        """From the `(N, 11)` cells of a label, of which there is at least one."""
        count = min(len(described) // LEAST_MEMBERS, MOST_PROTOTYPES)
        return cls(k_means(described, count) if count > 1 else described.mean(0, keepdims=True))

    def distances(self, described: Floats) -> Floats:
        points = described.reshape(-1, described.shape[-1])
        gaps = points - self.centres[nearest_centres(points, self.centres)]
        return np.asarray(np.sqrt(np.einsum("nd,nd->n", gaps, gaps)).reshape(described.shape[:-1]))
