"""What a path costs (Nautiyal 2014, algorithm 13), and where a cheap one can lie.

The difference of order `degree + 1` vanishes on the fitted curve, so over successive points it
equals the same difference of their residuals. A limit on the cost therefore confines each point
to a box around the extrapolation of the `degree + 1` points beside it. More generally, any `w`
that vanishes on polynomials has `|w . path| <= cost * max(|w| * travel)`, which bounds the cost
of an unfinished path from below.
"""

import math
from functools import lru_cache
from itertools import combinations, product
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
    to_witness: NDArray[np.float64]
    """By first and last place, the same from part of a path to a `w` that bounds it well."""
    travel: NDArray[np.float64]
    """How far a point can be from the centre at each place, and the residual that costs 1."""
    threshold: float
    displacement: float
    extrapolation: NDArray[np.int64]
    """Weights of the nearest point, the next nearest and so on, in the curve's next point."""
    box_per_cost: NDArray[np.float64]
    """Half the box's side per unit of cost, by the first place of the points involved."""
    free_box: NDArray[np.float64]
    """What residuals under the threshold add to that."""
    least_cost: float
    """No path costs more than nothing and less than this."""


@lru_cache(maxsize=8)
def curves_for(settings: TemporalSettings) -> Curves:
    """Least-squares polynomials through the central point, and the boxes that follow from them."""
    centre, order = settings.block // 2, settings.degree + 1
    times = np.arange(settings.block) - centre
    basis = np.linalg.qr(np.vander(times / centre, order)[:, :-1]).Q
    identity = np.eye(settings.block)
    to_residuals = (identity - basis @ basis.T) @ (identity - identity[centre])
    travel = np.abs(times) * settings.displacement
    differences = np.diff(identity, order, axis=0)
    threshold = settings.residual_threshold + ROUNDING
    return Curves(
        to_residuals,
        _witnesses(differences, travel),
        travel,
        threshold,
        settings.displacement,
        np.array([(-1) ** k * math.comb(order, k + 1) for k in range(order)], np.int64),
        np.abs(differences * travel).max(axis=1),
        np.abs(differences) @ (times != 0) * threshold,
        0.0 if settings.residual_threshold else _least_cost(to_residuals, differences, travel),
    )


def _witnesses(
    differences: NDArray[np.float64], travel: NDArray[np.float64]
) -> NDArray[np.float64]:
    """A part's `w` is its residual over `travel` squared, in a fit that weighs by the same."""
    count, block = differences.shape
    to_witness = np.zeros((block,) * 4)
    for first, stop in combinations(range(count + 1), 2):
        rows = differences[first:stop]
        last = stop - 1 + block - count
        to_witness[first, last] = rows.T @ np.linalg.solve(rows * travel**2 @ rows.T, rows)
    return to_witness


def _least_cost(
    to_residuals: NDArray[np.float64], differences: NDArray[np.float64], travel: NDArray[np.float64]
) -> float:
    """A path's differences are whole numbers and fix its cost, so only small ones need trying."""
    small = np.array([row for row in product((-1, 0, 1), repeat=len(differences)) if any(row)])
    residuals = small @ (to_residuals @ np.linalg.pinv(differences)).T
    costs = (np.abs(residuals[:, travel > 0]) / travel[travel > 0]).sum(axis=1)
    return float(min(costs.min(), 2 / np.abs(differences * travel).max()))
