"""Where each segment's motion carries its previous mask (the thesis's algorithm 3)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Floats, Image, Mask
from masktrail.motion.segments import carry_forward
from masktrail.motion.window import Motion

Pixels = NDArray[np.intp]
"""Flat indices into the frame, in rising order."""

FIRM_COVER = 230
"""Of 255: how much of a pixel the carried mask must cover to claim it from another label.
Rounding alone moves an outline by up to a pixel."""

EXPLAINED_DISTANCE = 8.0
"""8-bit Lab levels within which a flat pixel is as its segment's motion foretold."""

MISALIGNMENT = 0.5
"""Pixels. On a slope of colour, the error that so small a shift makes is allowed too."""

SAMPLES = 1000
"""Pixels from which a segment's rigidity and change of light are taken."""


class LabPair(NamedTuple):
    """A frame and the one before it, in 8-bit Lab."""

    now: Image
    before: Image


class Claim(NamedTuple):
    """The pixels that a segment should cover, if it moved as a whole."""

    label: int
    motion: Motion
    pixels: Pixels
    light: Floats
    """What has been added to the segment's Lab colours since the previous frame."""
    rigidity: float
    """The share of the segment's pixels in both frames whose colour is as foretold."""


def carry_segment(
    label: int, mask: Mask, previous_mask: Mask, motion: Motion, labs: LabPair
) -> Claim:
    """The claim of a segment that has `mask` now and had `previous_mask`."""
    cover = carry_forward(previous_mask * np.uint8(255), motion, outside=0)
    pixels = np.flatnonzero((cover >= FIRM_COVER) | (mask & (cover > 255 - FIRM_COVER)))
    kept = pixels[mask.take(pixels)]
    kept = kept[:: len(kept) // SAMPLES + 1]
    if not len(kept):
        return Claim(label, motion, pixels, np.zeros(3, np.float32), 0.0)
    errors = colours_at(labs.now, kept) - colours_at(carry_forward(labs.before, motion), kept)
    light = np.median(errors, axis=0)
    beside = [colours_at(labs.now, kept + offset) for offset in (0, 1, mask.shape[1])]
    allowed = EXPLAINED_DISTANCE + MISALIGNMENT * np.linalg.norm(np.ptp(beside, axis=0), axis=1)
    explained = np.linalg.norm(errors - light, axis=1) < allowed
    return Claim(label, motion, pixels, light, float(explained.mean()))


def colours_at(picture: Image, pixels: Pixels) -> Floats:
    """`(N, 3)` colours. An index past either end stands for the pixel at that end."""
    return picture.reshape(-1, 3).take(pixels, axis=0, mode="clip").astype(np.float32)
