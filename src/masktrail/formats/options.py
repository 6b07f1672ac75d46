"""What shapes an export."""

import math
from dataclasses import dataclass
from fractions import Fraction

from masktrail.errors import InputError

# Far past any use in a composite, and small enough to keep a filter's window in proportion.
MOST_EDGE_PIXELS = 1000


@dataclass(frozen=True)
class ExportOptions:
    """The choices that every format is given. `Format.options` names those that it heeds."""

    labels: frozenset[int] | None = None
    """The ids to keep. None keeps them all."""
    grow: float = 0
    """Pixels by which outlines move outwards, or inwards if it is negative."""
    feather: float | None = None
    """Pixels of softness at a matte's edge. None lets the picture decide."""
    fps: Fraction | None = None
    """Frames per second of the whole source, in place of its own timing."""
    pixel_size: float | None = None
    """The side of a pixel, in the unit that measures are wanted in."""

    def __post_init__(self) -> None:
        if not abs(self.grow) <= MOST_EDGE_PIXELS:
            raise InputError(
                f"grow is {self.grow}. Give pixels from -{MOST_EDGE_PIXELS} to {MOST_EDGE_PIXELS}."
            )
        if self.feather is not None and not 0 <= self.feather <= MOST_EDGE_PIXELS:
            raise InputError(
                f"feather is {self.feather}. Give pixels from 0 to {MOST_EDGE_PIXELS}."
            )
        for name, value in (("fps", self.fps), ("pixel size", self.pixel_size)):
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"The {name} is {value}. Give a number above 0.")
