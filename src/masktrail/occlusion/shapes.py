"""Each segment's whole shape, hidden parts included (Nautiyal 2014, algorithm 5).

A shape lies on a canvas that moves with its segment, so it is not blurred by a warp per frame.
Its cells hold votes in place of the thesis's union, which would keep every registration error.
"""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Labels, Mask
from masktrail.motion.segments import segment_ids
from masktrail.motion.window import (
    STILL,
    Bounds,
    Motion,
    Window,
    affine,
    frame_window,
    inverse,
    resample,
)

FRINGE = 2
"""Pixels beyond the visible edge in which a cell may be an error, and loses a vote per frame."""
MOST_VOTES = 16
"""So an edge that recedes by less than `FRINGE / MOST_VOTES` pixels a frame counts as drift."""
MEMORY_MARGIN = 0.25
"""Share of the frame's size to which a shape is kept beyond each edge, for a camera that sways."""
MOST_STRETCH = 1.4
"""Stretch at which a canvas is redrawn at the frame's resolution. In one frame, it is an error."""
LONGEST_ABSENCE = 50
"""Frames for which the shape of a wholly hidden segment moves on as it last did."""
LEAST_RECOGNISED = 0.5
"""Share of a returning segment that must lie in its old shape, or the shape starts anew."""
TRUSTED_SHARE = 0.4
"""Share of a shape that must show for its motion to be carried in full to the hidden part."""
REMNANT_SHARE, REMNANT_PIXELS = 0.1, 200
"""A visible part under both is nearly all edge: the last motion is a better guess than its own."""

_FRINGE_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * FRINGE + 1,) * 2)


class Shape(NamedTuple):
    """All that has been seen of one segment."""

    votes: NDArray[np.uint8]
    """On `canvas`. A cell with any votes belongs to the shape."""
    canvas: Window
    pose: Motion
    """From the current frame to the canvas's coordinates."""
    motion: Motion
    """From the current frame to the previous one."""
    absence: int
    """Frames since any of the segment was visible."""

    def mask(self, frame_shape: tuple[int, ...]) -> Mask:
        """The shape in the current frame, of which `frame_shape` starts with height and width."""
        return carry_mask(self.votes > 0, self.canvas, frame_window(frame_shape), self.pose)

    def without(self, mask: Mask) -> "Shape":
        """The shape less some pixels of the current frame."""
        return self._replace(votes=self.votes * ~self._on_canvas(mask))

    def _on_canvas(self, mask: Mask) -> Mask:
        return carry_mask(mask, frame_window(mask.shape), self.canvas, inverse(self.pose))


def start_shapes(labels: Labels) -> dict[int, Shape]:
    """The shapes of a first frame: each label's own pixels."""
    return advance_shapes({}, labels, {})


def advance_shapes(
    shapes: Mapping[int, Shape],
    labels: Labels,
    motions: Mapping[int, Motion],
    covers: Mapping[int, Mask] | None = None,
) -> dict[int, Shape]:
    """The shapes one frame on. `motions` map this frame to the previous one, label by label.

    A label without a motion drifts on as it last did. Label 0 has a shape like any other.
    `covers` are, by label, the pixels known to be in front of it, under which nothing is lost.
    """
    present = set(segment_ids(labels))
    advanced = {}
    for label in sorted(present | set(shapes)):
        if label not in shapes:
            advanced[label] = _first_sight(labels == label)
            continue
        shape, visible = shapes[label], labels == label
        motion = _credible(motions[label], shape, visible) if label in motions else _coasting(shape)
        shape = shape._replace(pose=shape.pose @ motion, motion=motion)
        if label in present:
            advanced[label] = _seen_again(shape, visible, (covers or {}).get(label))
        elif shape.absence < LONGEST_ABSENCE:
            advanced[label] = shape._replace(absence=shape.absence + 1)
    return advanced


def carry_mask(mask: Mask, source: Window, target: Window, motion: Motion) -> Mask:
    """`mask` on another window, whose coordinates `motion` maps to those of `source`."""
    return resample(mask.view(np.uint8), source, target, motion, outside=0) > 0


def _first_sight(visible: Mask) -> Shape:
    frame = frame_window(visible.shape)
    canvas = Window.covering(frame.bounds_of(visible), 1)
    votes = carry_mask(visible, frame, canvas, STILL) * np.uint8(MOST_VOTES)
    return Shape(votes, canvas, STILL, STILL, 0)


def _credible(motion: Motion, shape: Shape, visible: Mask) -> Motion:
    """The motion, with less of its turn and stretch the less of the shape it was measured on."""
    moments = cv2.moments(visible.view(np.uint8))
    share = moments["m00"] / max(int(np.count_nonzero(shape.votes)), 1)
    if share < REMNANT_SHARE and moments["m00"] < REMNANT_PIXELS:
        return _coasting(shape)
    trust = (share / TRUSTED_SHARE) ** 2 if _keeps_scale(motion) else 0.0
    if trust >= 1:
        return motion
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    return np.asarray(trust * motion + (1 - trust) * _shift_at(centre, motion))


def _coasting(shape: Shape) -> Motion:
    """The last shift alone: a turn or a stretch would compound with nothing to correct it."""
    return _shift_at(_mapped(shape.canvas.bounds, inverse(shape.pose)).centre, shape.motion)


def _shift_at(point: NDArray[np.float64], motion: Motion) -> Motion:
    return affine(1.0, *(motion[:2, :2] @ point + motion[:2, 2] - point))


def _seen_again(shape: Shape, visible: Mask, cover: Mask | None) -> Shape:
    if shape.absence and shape.mask(visible.shape)[visible].mean() < LEAST_RECOGNISED:
        return _first_sight(visible)
    shape = _with_room_for(shape, visible)
    seen = shape._on_canvas(visible)
    fringe = (cv2.dilate(seen.view(np.uint8), _FRINGE_DISC) > 0) & ~seen
    if cover is not None:
        fringe &= ~shape._on_canvas(cover)
    votes = np.minimum(shape.votes + seen, np.uint8(MOST_VOTES)) - (fringe & (shape.votes > 0))
    return shape._replace(votes=votes, absence=0)


def _with_room_for(shape: Shape, visible: Mask) -> Shape:
    """Fit the canvas to the shape and the visible pixels, less what is far outside the frame."""
    pose, to_old = (shape.pose, STILL) if _keeps_scale(shape.pose) else (STILL, shape.pose)
    frame = frame_window(visible.shape)
    wanted = [_mapped(frame.bounds_of(visible), pose)]
    if shape.votes.any():
        wanted.append(_mapped(shape.canvas.bounds_of(shape.votes > 0), inverse(to_old)))
    limits = _mapped(frame.bounds.grown(*MEMORY_MARGIN * frame.bounds.size), pose)
    canvas = Window.covering(Bounds.around(wanted).clipped(limits), 1)
    votes = resample(shape.votes, shape.canvas, canvas, to_old, outside=0)
    return shape._replace(votes=votes, canvas=canvas, pose=pose)


def _keeps_scale(motion: Motion) -> bool:
    stretches = np.linalg.svd(motion[:2, :2], compute_uv=False)
    return bool(stretches.max() < MOST_STRETCH and stretches.min() > 1 / MOST_STRETCH)


def _mapped(bounds: Bounds, motion: Motion) -> Bounds:
    centre = motion[:2, :2] @ bounds.centre + motion[:2, 2]
    x, y = centre.tolist()
    return Bounds(x, y, x, y).grown(*(np.abs(motion[:2, :2]) @ bounds.size / 2).tolist())
