"""The cheapest path through each outline point (Nautiyal 2014, algorithms 11 and 12).

A depth-first search gives what enumeration would. It skips points from which no chain reaches
the block's end, keeps to the boxes of `temporal_curves`, widens them only while it has found
nothing, and stops at a path that nothing can beat.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masktrail.graphcut.uncounted import step, uncounted_kernel
from masktrail.metrics.temporal_curves import ROUNDING, Curves

WORST_COST = 1.0
"""A path that costs this much scores 0, as does having no path."""
FIRST_WIDENING = 1.25
"""Most paths that cost anything cost about the least, so the second search looks little further."""

Indices = NDArray[np.int32]


class Points(NamedTuple):
    """The outline points of successive frames, in order of frame, row and column."""

    x: Indices
    y: Indices
    ids: NDArray[np.int64]
    costs: NDArray[np.float64]
    """Of the cheapest path yet found through each point."""
    starts: Indices
    """Each frame's first point, then the number of points."""
    ranks: Indices
    """`(frames, H, W + 1)`: how many of a frame's points come before each pixel."""


class _Search(NamedTuple):
    """Working memory. A point's `chains` are the frames that it links back and on."""

    chains: Indices
    path: Indices
    candidates: Indices
    left: Indices


def lower_costs(points: Points, frame: int, curves: Curves) -> None:
    """Make `points.costs` exact in one frame, for all blocks that lie within the frames given."""
    block, side = len(curves.travel), 2 * int(curves.displacement) + 1
    search = _Search(
        np.zeros((2, len(points.x)), np.int32),
        np.zeros(block, np.int32),
        np.zeros((block, min(side**2, len(points.x))), np.int32),
        np.zeros(block, np.int32),
    )
    _measure_chains(points, curves, search, frame)
    _settle_frame(points, curves, search, frame)


@uncounted_kernel
def _measure_chains(points: Points, curves: Curves, search: _Search, centre: int) -> None:
    """Count each point's links to earlier and to later frames, as far as a search needs them."""
    frames, longest = len(points.ranks), len(curves.travel) - 1
    for later in range(2):
        for needed in range(1, frames):
            frame = frames - 1 - needed if later else needed
            # Searches run outward from the centre, so they never ask for a chain across it.
            if frame < centre if later else frame > centre:
                break
            for point in range(points.starts[frame], points.starts[frame + 1]):
                search.chains[later, point] = _longest_chain(
                    points, curves, search, point, frame, later, min(needed, longest)
                )


@step
def _longest_chain(
    points: Points, curves: Curves, search: _Search, point: int, frame: int, later: int, most: int
) -> int:
    reach, beside = int(curves.displacement), frame + 2 * later - 1
    x, y, longest = points.x[point], points.y[point], 0
    for turn in range(2 * reach + 1):
        # The nearest rows first, where a neighbour is likeliest.
        row = y + (turn + 1) // 2 * (1 if turn % 2 else -1)
        first, stop = _in_row(points, beside, row, x - reach, x + reach)
        for other in range(first, stop):
            if _linked(points, curves, point, other):
                longest = max(longest, search.chains[later, other] + 1)
                if longest >= most:
                    return most
    return longest


@step
def _in_row(points: Points, frame: int, row: int, left: int, right: int) -> tuple[int, int]:
    """The range of the points from column `left` to column `right`."""
    _, height, columns = points.ranks.shape
    left, right = max(left, 0), min(right + 1, columns - 1)
    if row < 0 or row >= height or left >= right:
        return 0, 0
    start = points.starts[frame]
    return start + points.ranks[frame, row, left], start + points.ranks[frame, row, right]


@step
def _linked(points: Points, curves: Curves, point: int, other: int) -> bool:
    dx, dy = points.x[other] - points.x[point], points.y[other] - points.y[point]
    near = dx * dx + dy * dy <= curves.displacement * curves.displacement
    return bool(near and points.ids[other] == points.ids[point])


@uncounted_kernel
def _settle_frame(points: Points, curves: Curves, search: _Search, frame: int) -> None:
    last = len(curves.travel) - 1
    first_limit = max(curves.least_cost, 1 / curves.box_per_cost[0]) * FIRST_WIDENING
    for point in range(points.starts[frame], points.starts[frame + 1]):
        floor = limit = 0.0
        while points.costs[point] > floor:
            # The block that starts here comes first: its paths settle the most later points.
            for place in range(last + 1):
                if search.chains[0, point] >= place and search.chains[1, point] >= last - place:
                    search.path[place] = point
                    _search_block(points, curves, search, frame - place, place, floor, limit)
            floor, limit = max(limit, curves.least_cost + ROUNDING), max(2 * limit, first_limit)


@uncounted_kernel
def _search_block(
    points: Points,
    curves: Curves,
    search: _Search,
    first_frame: int,
    origin: int,
    floor: float,
    limit: float,
) -> None:
    """Try the paths through place `origin` that could cost from `floor` to `limit`."""
    last, point = len(curves.travel) - 1, search.path[origin]
    depth, arrived = 1, True
    while depth > 0 and points.costs[point] > floor:
        place = _place(curves, origin, depth)
        bound = min(limit, points.costs[point])
        if arrived:
            search.left[depth] = _gather(points, curves, search, first_frame, origin, depth, bound)
            arrived = False
        if search.left[depth] == 0:
            depth -= 1
            continue
        search.left[depth] -= 1
        search.path[place] = search.candidates[depth, search.left[depth]]
        if depth == last:
            cost = _path_cost(points, curves, search.path)
            for member in search.path:
                points.costs[member] = min(points.costs[member], cost)
        elif depth <= len(curves.extrapolation) or not _must_exceed(
            points, curves, search.path, min(place, origin), depth, bound
        ):
            depth, arrived = depth + 1, True


@step
def _place(curves: Curves, origin: int, depth: int) -> int:
    """A path grows to the block's end, then back to its start, so it is always unbroken."""
    last = len(curves.travel) - 1
    return origin + depth if origin + depth <= last else last - depth


@step
def _gather(
    points: Points,
    curves: Curves,
    search: _Search,
    first_frame: int,
    origin: int,
    depth: int,
    bound: float,
) -> int:
    """List the points that can extend a path of `depth` points, and count them."""
    last, order = len(curves.travel) - 1, len(curves.extrapolation)
    place = _place(curves, origin, depth)
    later = 1 if place > origin else 0
    inward, links = (-1, last - place) if later else (1, place)
    beside, reach = search.path[place + inward], int(curves.displacement)
    left, right = points.x[beside] - reach, points.x[beside] + reach
    top, bottom = points.y[beside] - reach, points.y[beside] + reach
    if depth >= order:
        x = y = 0
        for k in range(order):
            known = search.path[place + inward * (k + 1)]
            x += curves.extrapolation[k] * points.x[known]
            y += curves.extrapolation[k] * points.y[known]
        span = min(place, place + inward * order)
        box = int(bound * curves.box_per_cost[span] + curves.free_box[span])
        left, right = max(left, x - box), min(right, x + box)
        top, bottom = max(top, y - box), min(bottom, y + box)
    count = 0
    for row in range(top, bottom + 1):
        first, stop = _in_row(points, first_frame + place, row, left, right)
        for other in range(first, stop):
            if _linked(points, curves, beside, other) and search.chains[later, other] >= links:
                search.candidates[depth, count] = other
                count += 1
    return count


@step
def _must_exceed(
    points: Points, curves: Curves, path: Indices, first: int, depth: int, bound: float
) -> bool:
    """Whether the points from place `first` to `first + depth` already cost more than `bound`."""
    product = largest = 0.0
    for place in range(first, first + depth + 1):
        x, y = _combine(points, path, curves.to_witness[first, first + depth, place])
        product += x * points.x[path[place]] + y * points.y[path[place]]
        if curves.travel[place]:
            product -= (abs(x) + abs(y)) * curves.threshold
            largest = max(largest, math.sqrt(x * x + y * y) * curves.travel[place])
    return product > bound * largest + ROUNDING


@step
def _path_cost(points: Points, curves: Curves, path: Indices) -> float:
    cost = 0.0
    for place in range(len(path)):
        x, y = _combine(points, path, curves.to_residuals[place])
        x = x if abs(x) > curves.threshold else 0.0
        y = y if abs(y) > curves.threshold else 0.0
        if x or y:
            cost += math.sqrt(x * x + y * y) / curves.travel[place]
    return cost


@step
def _combine(points: Points, path: Indices, weights: NDArray[np.float64]) -> tuple[float, float]:
    x = y = 0.0
    for place in range(len(path)):
        x += weights[place] * points.x[path[place]]
        y += weights[place] * points.y[path[place]]
    return x, y
