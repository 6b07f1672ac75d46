"""Options for finding new objects (the thesis's section 3.6)."""

from dataclasses import dataclass

from masktrail.settings.options import Options, ranged


@dataclass(frozen=True)
class DiscoveryOptions(Options):
    """Lengths and areas are in pixels of a 352x240 frame, and are scaled with the frame."""

    gate_radius: float = ranged(3.0, 1, 10)
    """Mahalanobis distance from every mode beyond which a colour is not a label's (3.16)."""
    void_cost: float = ranged(15.0, 0, 100)
    """Gamma of equation 3.15. An even spread over all colours would cost about 15."""
    least_area: float = ranged(300.0, 4, 84_480)
    """Void clusters smaller than this are taken for noise."""
    space_bandwidth: float = ranged(40.0, 1, 352)
    """Radius of the mean shift in space."""
    colour_bandwidth: float = ranged(40.0, 1, 255)
    """Radius of the mean shift in 8-bit Lab."""
    most_objects: int = ranged(12, 1, 250)
    """How many new objects are followed at once, which bounds time and memory."""
