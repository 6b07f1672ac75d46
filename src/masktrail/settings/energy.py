"""Options of the thesis's energy. The defaults are those of its section 3.5."""

from dataclasses import dataclass, field

from masktrail.settings.options import OptionError, Options, ranged
from masktrail.settings.regions import WindowCliques


@dataclass(frozen=True)
class EnergyOptions(Options):
    """Lengths are in pixels of a 352x240 frame, and are scaled with the frame."""

    constrained: bool = True
    """A pixel may take only the labels that were within `d_max` of it on the frame before."""
    d_max: float = ranged(10.0, 1, 352)
    theta_colour: float = ranged(0.5, 0, 1)
    """Weight of the colour mixtures in equation 3.7."""
    theta_texture: float = ranged(0.5, 0, 1)
    """Weight of the texton histograms in equation 3.7."""
    theta_pair: float = ranged(2.0, 0, 100)
    """Weight of equation 3.11, which the thesis leaves out."""
    return_cost: float = ranged(2.0, 0, 100)
    """What a label that is out of view pays on each pixel, anywhere, to come back."""
    use_cliques: bool = True
    cliques: WindowCliques = field(default_factory=WindowCliques)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.theta_colour + self.theta_texture:
            raise OptionError("theta_colour", "is 0, as is theta_texture. Give one some weight.")
