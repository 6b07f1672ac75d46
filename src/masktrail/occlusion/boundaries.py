"""Occlusion boundaries, and which of them last (Nautiyal 2014, algorithm 8 and section 5.2.3)."""

from collections.abc import Collection, Sequence

import numpy as np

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
    ordered = [front << ID_BITS | behind for front, behind in order]
    ids = np.full(labels.shape, -1, np.int64)
    for own, beside in (*_SIDES, *(side[::-1] for side in _SIDES)):
        edge = np.nonzero(labels[own] != labels[beside])
        pairs = labels[own][edge].astype(np.int64) << ID_BITS | labels[beside][edge]
        ids[own][edge] = np.where(np.isin(pairs, ordered), pairs, ids[own][edge])
    return Outline.of(ids >= 0, ids)


def lasting_owners(
    boundaries: Sequence[Outline], here: int, labels: Labels, settings: OcclusionSettings
) -> Labels:
    """The owner's id on the boundaries of frame `here`, and unlabelled elsewhere.

    A pair's boundary is left out if its temporal consistency is 0, unless the clip is too short
    to tell.
    """
    x, y, ids, *_ = boundaries[here]
    kept = np.ones(len(ids), bool)
    if len(boundaries) >= settings.least_duration:
        reach = float(np.clip(settings.displacement * min(labels.shape), 1, MOST_DISPLACEMENT))
        # Only a score of 0 matters, and a wide threshold ends each search at its first path.
        lenient = TemporalSettings(settings.least_duration, 1, reach, reach)
        kept = np.isin(ids, ids[point_scores(boundaries, here, lenient) > 0])
    owners = np.full_like(labels, unlabelled_value(labels))
    owners[y[kept], x[kept]] = ids[kept] >> ID_BITS
    return owners
