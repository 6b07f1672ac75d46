"""Score a whole clip in one pass over its frames."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np

from masktrail.arrays import Labels, Mask, unlabelled_value
from masktrail.errors import InputError
from masktrail.metrics.accuracy import NO_ID, Pair, PixelTally, count_pairs
from masktrail.metrics.boundary import boundary_similarity, boundary_tolerance
from masktrail.metrics.region import region_similarity


@dataclass(frozen=True)
class ObjectScores:
    """DAVIS's region and boundary measures, from 0 to 1."""

    j: float
    f: float


@dataclass(frozen=True)
class Scores:
    """A clip's scores. `j` and `f` are the means over `objects`, the truth's ids other than 0."""

    frames: int
    """How many were given, scored or not."""
    j: float
    f: float
    pixel_accuracy: float
    wrong_pixels: float
    """Per frame."""
    objects: Mapping[int, ObjectScores]


_BOTH_EMPTY = ObjectScores(j=1.0, f=1.0)


class _Frame(NamedTuple):
    counts: Counter[Pair]
    objects: dict[int, ObjectScores]
    """Every object that either mask shows."""

    @property
    def classes(self) -> set[int]:
        return {theirs for _, theirs in self.counts} - {NO_ID}


def score_masks(pairs: Iterable[tuple[Labels, Labels]]) -> Scores:
    """Score `(predicted, truth)` masks, given in frame order. No mask is kept.

    J and F are DAVIS's. They skip the first and last frames, count an object from the first
    scored frame in which either mask shows it, and take unlabelled pixels for background. If the
    truth shows no object, they are 1 when the prediction shows none either, and otherwise 0.

    Pixel accuracy and wrong pixels skip the first frame and the truth's unlabelled pixels. Ids
    that the first truth lacks are matched one to one, over the whole clip, with the classes that
    it lacks. The best matching is used, so accuracy is never below that of the ids as they stand.

    A clip of one or two frames leaves nothing to skip to, so its last frame is scored.
    """
    frames = (_measure(index, *pair) for index, pair in enumerate(pairs))
    latest = next(frames, None)
    if latest is None:
        raise InputError("There are no masks to score; give at least one frame with its truth.")
    objects, pixels = _ObjectTally(), PixelTally(latest.classes)
    count = 1
    for frame in frames:
        if count > 1:
            objects.add(latest)
        pixels.add(frame.counts)
        latest = frame
        count += 1
    if count < 3:
        objects.add(latest)
    if count < 2:
        pixels.add(latest.counts)

    overall, by_pixel = objects.overall(), pixels.scores()
    return Scores(
        frames=count,
        j=overall.j,
        f=overall.f,
        pixel_accuracy=by_pixel.accuracy,
        wrong_pixels=by_pixel.wrong_pixels,
        objects=objects.means(),
    )


class _ObjectTally:
    """Running sums of J and F. An id seen only in the prediction may yet appear in the truth."""

    def __init__(self) -> None:
        self._sums: dict[int, ObjectScores] = {}
        self._frames: Counter[int] = Counter()
        self._true_classes: set[int] = set()

    def add(self, frame: _Frame) -> None:
        self._true_classes |= frame.classes
        for label in self._sums.keys() | frame.objects.keys():
            before = self._sums.get(label, ObjectScores(0.0, 0.0))
            now = frame.objects.get(label, _BOTH_EMPTY)
            self._sums[label] = ObjectScores(before.j + now.j, before.f + now.f)
            self._frames[label] += 1

    def means(self) -> dict[int, ObjectScores]:
        return {
            label: ObjectScores(sums.j / self._frames[label], sums.f / self._frames[label])
            for label, sums in sorted(self._sums.items())
            if label in self._true_classes
        }

    def overall(self) -> ObjectScores:
        means = self.means().values()
        if not means:
            return ObjectScores(0.0, 0.0) if self._sums else _BOTH_EMPTY
        return ObjectScores(fmean(each.j for each in means), fmean(each.f for each in means))


def _measure(index: int, predicted: Labels, truth: Labels) -> _Frame:
    _check_pair(index, predicted, truth)
    counts = count_pairs(predicted, truth)
    labels = {label for pair in counts for label in pair} - {0, NO_ID}
    objects = {
        label: _score_object(_mask_of(predicted, label), _mask_of(truth, label)) for label in labels
    }
    return _Frame(counts, objects)


def _mask_of(labels: Labels, label: int) -> Mask:
    # Beside a 16-bit mask with an object 255, an 8-bit mask's 255 still means unlabelled.
    return (
        np.equal(labels, label)
        if label < unlabelled_value(labels)
        else np.zeros_like(labels, np.bool_)
    )


def _score_object(predicted: Mask, truth: Mask) -> ObjectScores:
    left, top, width, height = cv2.boundingRect((predicted | truth).view(np.uint8))
    # Outlines reach one pixel beyond the masks.
    box = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
    return ObjectScores(
        j=region_similarity(predicted[box], truth[box]),
        f=boundary_similarity(predicted[box], truth[box], boundary_tolerance(truth.shape)),
    )


def _check_pair(index: int, predicted: Labels, truth: Labels) -> None:
    for name, labels in (("mask", predicted), ("truth", truth)):
        if labels.ndim != 2 or not labels.size or labels.dtype not in (np.uint8, np.uint16):
            raise InputError(
                f"Frame {index}'s {name} is {labels.dtype} of shape {labels.shape}; "
                "give uint8 or uint16 labels of shape (H, W)."
            )
    if predicted.shape != truth.shape:
        raise InputError(
            f"Frame {index}'s mask is {predicted.shape[1]}x{predicted.shape[0]} but its truth is "
            f"{truth.shape[1]}x{truth.shape[0]}; give masks of the truth's size."
        )
