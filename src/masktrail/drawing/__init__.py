"""Pictures of labels."""

from masktrail.drawing.overlay import overlay
from masktrail.drawing.palette import PALETTE, label_colours

__all__ = ["PALETTE", "label_colours", "overlay"]
