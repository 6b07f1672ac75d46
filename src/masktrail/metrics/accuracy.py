"""Pixel accuracy and wrong pixels per frame, with ids that appear later matched to classes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from typing import NamedTuple

import numpy as np

from masktrail.arrays import Labels, unlabelled_value
from masktrail.metrics.assignment import best_assignment

Pair = tuple[int, int]
"""A predicted id and a true class."""

NO_ID = -1
"""Stands for unlabelled in a pair, whichever value the mask's type uses for that."""

_ID_BITS = 16


class PixelScores(NamedTuple):
    accuracy: float
    wrong_pixels: float


def count_pairs(predicted: Labels, truth: Labels) -> Counter[Pair]:
    """How many pixels have each pair of predicted id and true class."""
    ours, theirs = predicted.ravel(), truth.ravel()
    # Masks are made of long runs, and there are far fewer runs than pixels to sort.
    changes = (ours[1:] != ours[:-1]) | (theirs[1:] != theirs[:-1])
    starts = np.concatenate(([0], np.flatnonzero(changes) + 1))
    keys = ours[starts].astype(np.int64) << _ID_BITS | theirs[starts]
    _, examples, kinds = np.unique(keys, return_index=True, return_inverse=True)
    sizes = np.bincount(kinds, weights=np.diff(starts, append=ours.size))
    pairs = zip(_ids(ours[starts[examples]]), _ids(theirs[starts[examples]]), strict=True)
    return Counter(dict(zip(pairs, map(int, sizes), strict=True)))


class PixelTally:
    """Sums frames' pair counts, because ids can be matched only when the clip has ended."""

    def __init__(self, known_classes: Set[int]) -> None:
        self._known = known_classes
        self._frames = 0
        self._pixels: Counter[Pair] = Counter()
        self._shares: defaultdict[Pair, float] = defaultdict(float)

    def add(self, counts: Mapping[Pair, int]) -> None:
        """Enter one frame, unless its truth is wholly unlabelled."""
        labelled = {pair: count for pair, count in counts.items() if pair[1] != NO_ID}
        total = sum(labelled.values())
        self._frames += bool(labelled)
        self._pixels.update(labelled)
        for pair, count in labelled.items():
            self._shares[pair] += count / total

    def scores(self) -> PixelScores:
        """Means over the frames. With no labelled pixel, nothing is wrong."""
        right = {(known, known) for known in self._known} | self._match_new_ids()
        wrong = [pair for pair in self._pixels if pair not in right]
        frames = max(self._frames, 1)
        return PixelScores(
            accuracy=max(1 - sum(self._shares[pair] for pair in wrong) / frames, 0.0),
            wrong_pixels=sum(self._pixels[pair] for pair in wrong) / frames,
        )

    def _match_new_ids(self) -> set[Pair]:
        ids = sorted({ours for ours, _ in self._pixels} - self._known - {NO_ID})
        classes = sorted({theirs for _, theirs in self._pixels} - self._known)
        gains = np.array([self._shares.get((i, c), 0.0) for i in ids for c in classes])
        matches = best_assignment(gains.reshape(len(ids), len(classes)))
        return {(ids[row], classes[column]) for row, column in matches}


def _ids(values: Labels) -> list[int]:
    unlabelled = unlabelled_value(values)
    return [NO_ID if value == unlabelled else value for value in values.tolist()]
