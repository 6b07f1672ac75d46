"""The thresholds of occlusion analysis."""

from dataclasses import dataclass

from masktrail.settings import Options, ranged
from masktrail.settings.options import OptionError


@dataclass(frozen=True)
class OcclusionSettings(Options):
    """What it takes to say that one segment is in front of another."""

    erosion: int = ranged(1, 0, 50)
    """Pixels along a shape's edge that are no evidence, since its motion may be that far out."""
    least_overlap: float = ranged(0.01, 0, 1)
    """Overlap, as a share of the smaller segment, below which a pair has no order."""
    least_pixels: int = ranged(12, 0)
    """The same in pixels, since a speck of a segment has no motion to speak of."""
    dominance: float = ranged(2.0, 1)
    """How many times the evidence for an order must exceed the evidence against it."""
    lookback: int = ranged(3, 1, 100)
    """Frames back to the one in which deoccluded pixels are looked up."""
    pooling: int = ranged(10, 0, 100)
    """Frames before and after each frame whose evidence counts for it."""
    least_duration: int = ranged(5, 3, 11)
    """Frames that a boundary must last: the block of the temporal metric, an odd number."""
    displacement: float = ranged(0.15, 0.001, 0.5)
    """Most that a lasting boundary moves in a frame, as a share of the frame's shorter side."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.least_duration % 2 == 0:
            raise OptionError("least_duration", f"is {self.least_duration}. Give an odd number.")
