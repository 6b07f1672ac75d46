"""From each object's log-odds to exclusive labels at the frame's full size, by one graph cut."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Floats, Image
from masktrail.graphcut import LabelCosts, label_pixels
from masktrail.motion.window import Bounds, Window, frame_window, resample

SMOOTHNESS = 0.6
"""Log-odds that a cell's length of outline costs where there is no edge."""

GROUND_COST = 0.2
"""Overlap with the truth is best when pixels a little below even odds go to the object."""

RULED_OUT = -3.0
"""Log-odds below which an object is no candidate for a pixel."""


class Sighting(NamedTuple):
    """An object on one frame. With no log-odds above zero, it is absent."""

    window: Window
    odds: Floats
    confidence: float

    @classmethod
    def absent(cls, confidence: float) -> "Sighting":
        return cls(Window(0, 0, 1, 1, 1), np.full((1, 1), RULED_OUT, np.float32), confidence)


def cut_frame(frame: Image, sightings: Mapping[int, Sighting], smooth: bool) -> NDArray[np.int32]:
    """Without `smooth`, each pixel just takes the label with the best odds."""
    labels, limits = np.zeros(frame.shape[:2], np.int32), frame_window(frame.shape).bounds
    boxes = {
        label: Window.covering(seen.window.bounds_of(seen.odds > RULED_OUT).clipped(limits), 1)
        for label, seen in sightings.items()
        if (seen.odds > 0).any()
    }
    boxes = {label: box for label, box in boxes.items() if box.overlaps(frame_window(frame.shape))}
    if not boxes:
        return labels
    left, top, right, bottom = map(int, Bounds.around(box.bounds for box in boxes.values()))
    step = math.exp(np.mean([math.log(sightings[label].window.step) for label in boxes]))
    weight = SMOOTHNESS * step * smooth
    costs = [
        LabelCosts(0, 0, 0, np.broadcast_to(np.float32(GROUND_COST), (bottom - top, right - left)))
    ]
    for label, box in boxes.items():
        odds = resample(sightings[label].odds, sightings[label].window, box)
        # Sure pixels outweigh any boundary, so the cut's band stays narrow at any frame size.
        cost = np.where(odds > RULED_OUT, -odds * (1 + weight / 2 * odds * odds), np.inf)
        costs.append(LabelCosts(label, int(box.top) - top, int(box.left) - left, cost))
    labels[top:bottom, left:right] = label_pixels(frame[top:bottom, left:right], costs, weight)
    return labels
