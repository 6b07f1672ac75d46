"""DAVIS's boundary measure, F, for all objects at once.

Each outline is a sorted list of points, so the time depends on the outlines' length and not on the
number of objects.
"""

import math

import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Labels, unlabelled_value

TOLERANCE = 0.008
"""How far apart two outlines may be and still match, as a share of the frame's diagonal."""

Points = NDArray[np.int64]
"""Each is an id, a row and a column in one number, with room to step outside the frame."""

_AXIS_BITS = 22
_ROW, _ID = 1 << _AXIS_BITS, 1 << 2 * _AXIS_BITS


def boundary_scores(predicted: Labels, truth: Labels) -> dict[int, float]:
    """By id, the harmonic mean of its outlines' precision and recall.

    An id that has an outline in neither mask is left out. Its score is 1.
    """
    radius = math.ceil(TOLERANCE * math.hypot(*truth.shape))
    ours, theirs = _outlines(predicted), _outlines(truth)
    precisions, recalls = _shares_near(ours, theirs, radius), _shares_near(theirs, ours, radius)
    scores = dict.fromkeys(precisions | recalls, 0.0)
    for label in precisions.keys() & recalls.keys():
        precision, recall = precisions[label], recalls[label]
        if precision + recall:
            scores[label] = 2 * precision * recall / (precision + recall)
    return scores


def _outlines(labels: Labels) -> Points:
    """A pixel is on the outline of each id in the 2x2 square that it begins, if those differ."""
    padded = np.pad(labels, ((0, 1), (0, 1)), "edge")
    width, flat = padded.shape[1], padded.ravel()
    corner = flat[: -width - 1]
    mixed = corner != flat[1:-width]
    mixed |= corner != flat[width:-1]
    mixed |= corner != flat[width + 1 :]
    mixed[width - 1 :: width] = False
    places = np.flatnonzero(mixed)
    ids = flat[places + np.array([[0], [1], [width], [width + 1]])]
    rows, columns = np.divmod(places, width)
    points: Points = ids.astype(np.int64) * _ID + (rows * _ROW + columns)
    points = np.sort(points[(ids != 0) & (ids != unlabelled_value(labels))], kind="stable")
    return points.compress(np.diff(points, prepend=-1))


def _shares_near(points: Points, targets: Points, radius: int) -> dict[int, float]:
    """By id, the share of its points that lie within `radius` of one of its targets."""
    targets = np.append(targets, np.iinfo(np.int64).max)
    far = points
    # The nearest rows first: they settle most points, and leave few for the others.
    for row in sorted(range(-radius, radius + 1), key=abs):
        reach = math.isqrt(radius**2 - row**2)
        leftmost = far + (row * _ROW - reach)
        far = far[targets[targets.searchsorted(leftmost)] > leftmost + 2 * reach]
        if not far.size:
            break
    lengths = np.bincount(points // _ID)
    missed = np.bincount(far // _ID, minlength=len(lengths))
    ids = np.flatnonzero(lengths)
    return dict(zip(ids.tolist(), (1 - missed[ids] / lengths[ids]).tolist(), strict=True))
