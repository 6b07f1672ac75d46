"""What a path costs (Nautiyal 2014, algorithm 13), and where a cheap one can lie.

The difference of order `degree + 1` vanishes on the fitted curve, so over successive points it
equals the same difference of their residuals. A limit on the cost therefore confines each point
to a box around the extrapolation of the `degree + 1` points beside it.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masktrail.metrics.temporal_settings import TemporalSettings

ROUNDING = 1e-9
"""Pixels of residual that are floating-point error."""


class Curves(NamedTuple):
    """The settings as the search needs them. A place is a frame's number within its block."""

    to_residuals: NDArray[np.float64]
    """`(block, block)`: from a path's coordinates on one axis to their residuals."""
    weights: NDArray[np.float64]
    """The cost of a pixel of residual at each place."""
    threshold: float
    displacement: float
    extrapolation: NDArray[np.int64]
    """Weights of the nearest point, the next nearest and so on, in the curve's next point."""
    box_per_cost: NDArray[np.float64]
    """Half the box's side per unit of cost, by the first place of the points involved."""
    free_box: NDArray[np.float64]
    """What residuals under the threshold add to that."""


@lru_cache(maxsize=8)
def curves_for(settings: TemporalSettings) -> Curves:
    """Least-squares polynomials through the central point, and the boxes that follow from them."""
    centre, order = settings.block // 2, settings.degree + 1
    times = np.arange(settings.block) - centre
    basis = np.linalg.qr(np.vander(times / centre, order)[:, :-1]).Q
    identity = np.eye(settings.block)
    to_residuals = (identity - basis @ basis.T) @ (identity - identity[centre])
    travel = np.abs(times) * settings.displacement
    differences = np.abs(np.diff(identity, order, axis=0))
    threshold = settings.residual_threshold + ROUNDING
    return Curves(
        to_residuals,
        np.divide(1, travel, out=np.zeros(settings.block), where=times != 0),
        threshold,
        settings.displacement,
        np.array([(-1) ** k * math.comb(order, k + 1) for k in range(order)], np.int64),
        (differences * travel).max(axis=1),
        differences @ (times != 0) * threshold,
    )
