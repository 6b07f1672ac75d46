"""The Probabilistic Rand Index."""

from collections.abc import Iterable
from statistics import fmean

from masktrail.metrics.overlap import Overlaps, areas_of


def rand_index(with_each_truth: Iterable[Overlaps]) -> float:
    """The chance that a mask and a truth agree on whether two pixels belong together.

    The index is linear in the truths' votes on a pair, so it is the mean of their Rand indices.
    """
    return fmean(map(_agreement, with_each_truth))


def _agreement(overlaps: Overlaps) -> float:
    ours, theirs = areas_of(overlaps)
    disputed = _pairs(ours.values()) + _pairs(theirs.values()) - 2 * _pairs(overlaps.values())
    return 1 - disputed / max(_pairs([ours.total()]), 1)


def _pairs(sizes: Iterable[int]) -> int:
    return sum(size * (size - 1) // 2 for size in sizes)
