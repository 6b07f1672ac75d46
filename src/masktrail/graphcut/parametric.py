"""The nested minimum cuts of a graph whose source capacities rise with a parameter.

As the capacities rise, the source's side only grows (Gallo, Grigoriadis and Tarjan, "A fast
parametric maximum flow algorithm and applications", 1989). So the cut at the middle value divides
the nodes in two: those that join at it or below, and those that join above. The halves no longer
affect each other, and each moves on to its own middle value with the flow that it has.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Mask
from masktrail.errors import InputError
from masktrail.graphcut.graph import MAX_CAPACITY, Graph, Integers, check_range
from masktrail.graphcut.maxflow import Excess, min_cut
from masktrail.graphcut.uncounted import uncounted_kernel

Levels = NDArray[np.int32]


class _Ranges(NamedTuple):
    """Each node's level lies from `lowest` to `highest`."""

    lowest: Levels
    highest: Levels
    reached: NDArray[np.int64]
    """The value that the node's excess now stands at."""


def parametric_cuts(graph: Graph, excess: Excess, slopes: Integers, values: Integers) -> Levels:
    """For each node, the index of the first of `values` that puts it on the source's side.

    At `values[k]` the excesses are `excess + values[k] * slopes`, and `levels <= k` is what
    `min_cut` would return for them. A node that never joins gets `len(values)`. The values must
    not fall, nor a slope be negative. `graph.capacity` and `excess` are used up.
    """
    count = graph.node_count
    if not slopes.shape == excess.shape == (count,) or excess.dtype != np.int64 or values.ndim != 1:
        raise InputError(
            f"The excess is {excess.dtype} of shape {excess.shape}, the slopes {slopes.shape} and "
            f"the values {values.shape}; give int64 and slopes of shape ({count},), and one row."
        )
    check_range("Slopes", slopes, 0, MAX_CAPACITY)
    check_range("Values", values, -MAX_CAPACITY, MAX_CAPACITY)
    if (values[1:] < values[:-1]).any():
        raise InputError("The values fall somewhere; give them in rising order.")

    ranges = _Ranges(
        np.zeros(count, np.int32), np.full(count, len(values), np.int32), np.zeros(count, np.int64)
    )
    slopes, values = slopes.astype(np.int64), values.astype(np.int64)
    for _ in range(len(values).bit_length()):
        _move_to_middles(ranges, excess, slopes, values)
        _halve(ranges, graph, min_cut(graph, excess))
    return ranges.lowest


@uncounted_kernel
def _move_to_middles(ranges: _Ranges, excess: Excess, slopes: Integers, values: Integers) -> None:
    """A node whose level is known loses its excess, so that no search starts from it."""
    for node in range(len(excess)):
        if ranges.lowest[node] == ranges.highest[node]:
            excess[node] = 0
            continue
        value = values[(ranges.lowest[node] + ranges.highest[node]) // 2]
        excess[node] += (value - ranges.reached[node]) * slopes[node]
        ranges.reached[node] = value


@uncounted_kernel
def _halve(ranges: _Ranges, graph: Graph, joined: Mask) -> None:
    """Also closes the arcs into the source's side. Those out of it are saturated already."""
    for node in range(len(joined)):
        middle = (ranges.lowest[node] + ranges.highest[node]) // 2
        if joined[node]:
            ranges.highest[node] = middle
            for arc in range(graph.first[node], graph.first[node + 1]):
                if not joined[graph.head[arc]]:
                    graph.capacity[graph.reverse[arc]] = 0
        else:
            ranges.lowest[node] = min(middle + 1, ranges.highest[node])
