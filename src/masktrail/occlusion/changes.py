"""A segment's change of shape, explained as occlusion or deocclusion (algorithm 7)."""

from collections.abc import Collection, Iterable
from enum import IntEnum, IntFlag

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Labels, Mask
from masktrail.occlusion.evidence import Pair
from masktrail.occlusion.history import EarlierFrame

Parts = NDArray[np.uint8]
"""`(H, W)` values of `Part`."""

SLIVER = np.ones((3, 3), np.uint8)
"""New surface that is nowhere this wide is put down to rounding and to errors of motion."""


class Part(IntEnum):
    """What a pixel is to one segment."""

    OUTSIDE = 0
    VISIBLE = 1
    OCCLUDED = 2
    """Hidden, and seen in or after the reference frame."""
    DEOCCLUDED = 3
    """Visible, and hidden or out of view in the reference frame."""
    HIDDEN = 4
    """Hidden, and last seen before the reference frame."""


class Change(IntFlag):
    """What a pixel is to any segment. One segment's new surface can hide another's."""

    OCCLUDED = 1
    DEOCCLUDED = 2


def ids_in_front(label: int, order: Iterable[Pair]) -> list[int]:
    return [front for front, behind in order if behind == label]


def ids_behind(label: int, order: Iterable[Pair]) -> list[int]:
    return [behind for front, behind in order if front == label]


def showing(labels: Labels, ids: Iterable[int]) -> Mask:
    """The pixels of any of a few ids: several times faster than `np.isin`."""
    mask = np.zeros(labels.shape, bool)
    for label in ids:
        mask |= labels == label
    return mask


def whole_shape(label: int, labels: Labels, shape: Mask, order: Collection[Pair]) -> Parts:
    """The visible and hidden parts. What nothing in front accounts for is not kept as hidden."""
    parts: Parts = (labels == label).astype(np.uint8)
    parts[shape & showing(labels, ids_in_front(label, order))] = Part.HIDDEN
    return parts


def explain_parts(
    label: int, parts: Parts, seen_since: Mask, reference: EarlierFrame, order: Collection[Pair]
) -> Parts:
    """Equation 5.2 on a `whole_shape`. `seen_since` is the shape learnt from `reference` on."""
    then = reference.seen_along(label)
    new = (parts == Part.VISIBLE.value) & (then != label)
    # A segment that grows over one behind it has changed shape; nothing uncovered it.
    new &= ~showing(then, ids_behind(label, order))
    explained = parts.copy()
    explained[cv2.morphologyEx(new.view(np.uint8), cv2.MORPH_OPEN, SLIVER) > 0] = Part.DEOCCLUDED
    explained[(parts == Part.HIDDEN.value) & seen_since] = Part.OCCLUDED
    return explained


def all_changes(shapes: Iterable[Parts], frame_shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """`(H, W)` values of `Change`."""
    change_of = np.zeros(256, np.uint8)
    change_of[[Part.OCCLUDED, Part.DEOCCLUDED]] = Change.OCCLUDED, Change.DEOCCLUDED
    changes = np.zeros(frame_shape, np.uint8)
    for parts in shapes:
        changes |= np.asarray(cv2.LUT(parts, change_of), np.uint8)
    return changes
