"""Options of the stages that judge regions: cliques, rigid refinement and merging."""

from dataclasses import dataclass

from masktrail.settings.options import Options, ranged


@dataclass(frozen=True)
class WindowCliques(Options):
    """Robust P^n cliques on overlapping square windows (the thesis's 3.12, 3.13 and table 3.1).

    A window of `c` pixels pays up to `c ** size_exponent * (base_cost + quality_cost * G)`, where
    `G = exp(-variance_weight * |variances of its colour channels|)`.
    """

    side: int = ranged(5, 2, 64)
    """n: a window holds `c = side * side` pixels."""
    stride: int = ranged(3, 1, 64)
    """Pixels from one window to the next."""
    truncation: float = ranged(0.1, 0.001, 0.5)
    """Q / c: the share of dissenting pixels at which a window pays in full. Past one half, no
    cut gives the best move."""
    size_exponent: float = ranged(0.8, 0, 1)
    """theta alpha."""
    base_cost: float = ranged(0.4, 0, 1e6)
    """theta p."""
    quality_cost: float = ranged(0.5, 0, 1)
    """theta v."""
    variance_weight: float = ranged(0.001, 0, 1e6)
    """theta beta, per squared 8-bit level."""


@dataclass(frozen=True)
class RigidOptions(Options):
    """Refinement by each segment's affine motion (the thesis's 4.2)."""

    least_rigidity: float = ranged(0.8, 0, 1)
    """Share of a segment that its motion must explain. Below it the segment is left as it is."""
    deoccluded_correlation: float = ranged(0.6, 0.01, 1)
    """gamma corr: the correlation credited to a label on pixels that it has just gained."""
    change_cost: float = ranged(0.2, 0, 100)
    """Cost per pixel of taking another label than the given one, which thus wins a tie."""
    least_width: int = ranged(3, 1, 100)
    """Pixels at 352x240. A narrower dispute is the jitter of an outline, and is let be."""
    search_radius: int = ranged(0, 0, 5)
    """n: pixels by which a cluster may be shifted to correlate better."""
    cluster_side: int = ranged(12, 1, 10_000)
    """Pixels at 352x240. Clusters are cut along a grid of this pitch."""
    smoothness: float = ranged(0.3, 0, 100)
    """Cost per pixel of a boundary through flat colour, where a pixel costs `-log(correlation)`."""
    edge_sensitivity: float = ranged(0.05, 0, 100)
    """Minus xi: the fall in that cost's logarithm per 8-bit Lab level of contrast."""


@dataclass(frozen=True)
class MergeOptions(Options):
    """When two segments are one (the thesis's 4.4). Each distance runs from 0 to 1.

    The limits let most pairs of halves of one real segment pass, and no two different segments.
    """

    least_overlap: float = ranged(0.05, 0, 1)
    """Share of the smaller segment's area that the two shapes must have in common."""
    erosion: float = ranged(0.02, 0, 1)
    """How far each shape is first shrunk, as a share of the square root of its area."""
    colour_distance: float = ranged(0.35, 0, 1)
    """gamma colour: the most L2 distance between mixtures, as a share of the most possible."""
    texture_distance: float = ranged(0.35, 0, 1)
    """The most chi-square distance between texton histograms."""
    motion_distance: float = ranged(0.1, 0, 1)
    """The same, between a segment's residuals under its own motion and under the other's."""
