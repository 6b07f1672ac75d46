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
    variance_weight: float = ranged(0.01, 0, 1e6)
    """theta beta, per squared 8-bit level."""
