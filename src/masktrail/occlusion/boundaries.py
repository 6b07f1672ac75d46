"""Occlusion boundaries, and which of them last (Nautiyal 2014, algorithm 8 and section 5.2.3)."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Labels, unlabelled_value
from masktrail.metrics.temporal_outlines import Outline, point_scores
from masktrail.metrics.temporal_settings import MOST_DISPLACEMENT, TemporalSettings
from masktrail.occlusion.evidence import Pair
from masktrail.occlusion.settings import OcclusionSettings

ID_BITS = 16
"""A boundary's id is its owner's, followed by this many bits for the segment behind."""

_SIDES = ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:]))


def find_boundaries(labels: Labels, order: Collection[Pair]) -> Outline:
    """The pixels of each segment that touch, side to side, one that it is in front of."""
    ordered = _boundary_ids(order)
    ids = np.full(labels.shape, -1, np.int64)
    for own, beside in (*_SIDES, *(side[::-1] for side in _SIDES)):
        edge = np.nonzero(labels[own] != labels[beside])
        pairs = labels[own][edge].astype(np.int64) << ID_BITS | labels[beside][edge]
        ids[own][edge] = np.where(np.isin(pairs, ordered), pairs, ids[own][edge])
    return Outline.of(ids >= 0, ids)


def fleeting_pairs(
    boundaries: Sequence[Outline], here: int, settings: OcclusionSettings
) -> set[Pair]:
    """The pairs whose whole boundary in frame `here` has a temporal consistency of 0.

    A clip shorter than `least_duration` cannot tell, and loses none.
    """
    if len(boundaries) < settings.least_duration:
        return set()
    ids = boundaries[here].ids
    height, columns = boundaries[here].ranks.shape
    reach = float(np.clip(settings.displacement * min(height, columns - 1), 1, MOST_DISPLACEMENT))
    # Only whether a score is 0 matters, and a wide threshold ends each search at its first path.
    lenient = TemporalSettings(settings.least_duration, 1, reach, reach)
    fleeting = np.setdiff1d(ids, ids[point_scores(boundaries, here, lenient) > 0])
    return {Pair(*divmod(pair, 1 << ID_BITS)) for pair in fleeting.tolist()}


def boundary_owners(boundaries: Outline, order: Collection[Pair], labels: Labels) -> Labels:
    """The owner's id on the boundaries of the pairs in `order`, and unlabelled elsewhere."""
    kept = np.isin(boundaries.ids, _boundary_ids(order))
    owners = np.full_like(labels, unlabelled_value(labels))
    owners[boundaries.y[kept], boundaries.x[kept]] = boundaries.ids[kept] >> ID_BITS
    return owners


def _boundary_ids(pairs: Iterable[Pair]) -> NDArray[np.int64]:
    return np.array([front << ID_BITS | behind for front, behind in pairs], np.int64)
