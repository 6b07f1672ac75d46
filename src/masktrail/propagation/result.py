"""What propagation gives for each frame."""

from collections.abc import Mapping
from dataclasses import dataclass

from masktrail.arrays import Labels


@dataclass(frozen=True, eq=False)
class FrameResult:
    index: int
    """The frame's number, from 0."""
    labels: Labels
    """`(H, W)` ids: `uint8`, or `uint16` when an id is above 254."""
    confidence: float
    """The lowest of `label_confidence`."""
    label_confidence: Mapping[int, float]
    """For each id, from 0 to 1. It is 1 where a keyframe speaks for the id."""
    cut: bool = False
    """A hard cut lies between this frame and the one before."""
