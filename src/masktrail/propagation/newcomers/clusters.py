"""Dividing void cells into objects, by mean shift in space and colour (3.6.4)."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Floats, Image, Mask
from masktrail.propagation.grid import thesis_scale, within
from masktrail.settings.discovery import DiscoveryOptions

MOST_SAMPLES, ROUNDS = 300, 12
"""Modes are sought among this many cells, for this many shifts."""

LONG_BORDER = 0.75
"""A border this long, against the side of a square of the smaller part, lies within one object."""


def void_clusters(lab: Image, void: Mask, options: DiscoveryOptions) -> Iterator[Mask]:
    """The connected clusters of at least the least area, from the top of the frame down."""
    scale = thesis_scale(void.shape)
    least = options.least_area * scale**2
    for region in _regions(void, least):
        rows, columns = np.nonzero(region)
        places = np.stack([rows, columns], -1) / (options.space_bandwidth * scale)
        points = np.hstack([places, lab[region] / options.colour_bandwidth]).astype(np.float32)
        modes = np.full(void.shape, -1)
        modes[region] = mean_shift(points)
        for part in _joined([modes == mode for mode in np.unique(modes[region])], least):
            yield from _regions(part, least)


def mean_shift(points: Floats) -> NDArray[np.intp]:
    """For each of `(N, D)` points the number of its mode, under a flat kernel of radius 1."""
    sample = modes = points[:: len(points) // MOST_SAMPLES + 1]
    for _ in range(ROUNDS):
        near = (_squared_distances(modes, sample) < 1).astype(np.float32)
        modes = near @ sample / near.sum(1, keepdims=True)
    mode_of = (_squared_distances(modes, modes) < 1).argmax(1)
    return np.asarray(mode_of[_squared_distances(points, sample).argmin(1)])


def border_share(part: Mask, other: Mask) -> float:
    """The length of the border between two parts, against `LONG_BORDER`."""
    smaller = min(np.count_nonzero(part), np.count_nonzero(other))
    return np.count_nonzero(within(part, 1) & other) / (LONG_BORDER * math.sqrt(smaller + 1))


def _squared_distances(points: Floats, others: Floats) -> Floats:
    lengths = np.square(points).sum(1, keepdims=True) + np.square(others).sum(1)
    return np.asarray(lengths - 2 * points @ others.T)


def _regions(mask: Mask, least: float) -> Iterator[Mask]:
    count, numbers, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return (numbers == n for n in range(1, count) if stats[n, cv2.CC_STAT_AREA] >= least)


def _joined(parts: list[Mask], least: float) -> Iterator[Mask]:
    """Smallest first, a part joins its best neighbour if it is small or their border is long."""
    while parts:
        part, *parts = sorted(parts, key=np.count_nonzero)
        shares = [border_share(part, other) for other in parts]
        if parts and max(shares) > (1 if np.count_nonzero(part) >= least else 0):
            parts[int(np.argmax(shares))] |= part
        else:
            yield part
