"""What the user's keyframes say about each object."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import cv2
import numpy as np

from masktrail.arrays import Labels, Mask, ids_in, unlabelled_value
from masktrail.cues.histogram import colour_bins, histogram, log_ratio
from masktrail.graphcut import LabelCosts, label_pixels
from masktrail.motion.pyramid import Pyramid, mask_cover, to_lab
from masktrail.motion.window import Window, frame_window, resample

BASIN_ODDS, MOST_COLOUR_ODDS, SMOOTHNESS = 1.5, 3.0, 4.0
"""The weights with which strokes are completed, in log-odds."""

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class Hint(NamedTuple):
    """A keyframe's pixels that are one object's, and those that cannot be."""

    wanted: Mask
    barred: Mask

    def is_outlined(self) -> bool:
        """Whether it shows the object's extent, rather than strokes inside it."""
        around = (cv2.dilate(self.wanted.view(np.uint8), _CROSS) > 0) & ~self.wanted
        return bool(2 * np.count_nonzero(around & self.barred) >= np.count_nonzero(around))


class Keyframes(NamedTuple):
    """By frame number: the user's labels, and the ids that they declared absent."""

    labels: Mapping[int, Labels]
    absent: Mapping[int, Collection[int]]

    def hint(self, number: int, label: int) -> Hint:
        """A 0 speaks only for the keyframe's own ids, or for all when it names none."""
        labels, absent = self.labels[number], self.absent.get(number, ())
        zero = labels == 0
        objects = ~zero & (labels != unlabelled_value(labels))
        wanted = objects & (labels == label)
        if label in absent:
            return Hint(wanted, ~wanted)
        speaks = wanted.any() or not (objects.any() or absent)
        return Hint(wanted, (objects | zero if speaks else objects) & ~wanted)

    def starts(self) -> dict[int, list[int]]:
        """For each id, the frames that its model starts from.

        They are those that outline it, or if none does, all that have strokes of it.
        """
        shown: dict[int, list[int]] = {}
        for number, labels in sorted(self.labels.items()):
            for label in ids_in(labels):
                shown.setdefault(label, []).append(number)
        return {
            label: [n for n in numbers if self.hint(n, label).is_outlined()] or numbers
            for label, numbers in sorted(shown.items())
        }


def completed(hint: Hint, frame: Pyramid, grid: Window) -> Mask:
    """The object's full-size mask, with unlabelled pixels decided by edges and colour."""
    if (hint.wanted | hint.barred).all():
        return hint.wanted
    rgb, wanted = frame.sample(grid), mask_cover(hint.wanted, grid) > 0
    barred = (mask_cover(hint.barred, grid) > 0) & ~wanted
    # Strokes on objects alone leave the ground unsaid, so the frame's rim is taken for it.
    ground = barred | np.pad(np.zeros_like(wanted[2:-2, 2:-2]), 2, constant_values=True) & ~wanted
    basin = cv2.watershed(rgb, wanted + 2 * ground.astype(np.int32)) == 1
    bins = colour_bins(to_lab(rgb))
    inside, outside = (histogram(bins, side.astype(np.float32)) for side in (wanted, ~basin))
    odds = log_ratio(inside, outside).take(bins).clip(-MOST_COLOUR_ODDS, MOST_COLOUR_ODDS)
    odds += np.where(basin, BASIN_ODDS, -BASIN_ODDS)
    costs = np.where(wanted, np.inf, odds), np.where(barred, np.inf, np.float32(0))
    solved = label_pixels(rgb, [LabelCosts(k, 0, 0, c) for k, c in enumerate(costs)], SMOOTHNESS)
    pieces = cv2.connectedComponents(solved.astype(np.uint8))[1]
    touched = np.isin(pieces, pieces[wanted]).astype(np.float32)
    full = resample(touched, grid, frame_window(hint.wanted.shape)) > 0.5
    return hint.wanted | full & ~hint.barred
