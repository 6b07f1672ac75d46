"""The nested minimum cuts of a graph whose source capacities rise with a parameter.

As the capacities rise, the source's side only grows (Gallo, Grigoriadis and Tarjan, "A fast
parametric maximum flow algorithm and applications", 1989). No residual arc leaves that side, so
its nodes are never read again, and the flow among the others is kept from one value to the next.
"""

import numpy as np
from numpy.typing import NDArray

from masktrail.errors import InputError
from masktrail.graphcut.graph import MAX_CAPACITY, Graph, Indices, Integers, check_range
from masktrail.graphcut.maxflow import (
    FREE,
    Excess,
    Forest,
    Queue,
    grow_trees,
    plant_root,
    start_search,
)
from masktrail.graphcut.uncounted import uncounted_kernel

Levels = NDArray[np.int32]


def parametric_cuts(graph: Graph, excess: Excess, slopes: Integers, values: Integers) -> Levels:
    """For each node, the index of the first of `values` that puts it on the source's side.

    At `values[k]` the excesses are `excess + values[k] * slopes`, and `levels <= k` is what
    `min_cut` would return for them. A node that never joins gets `len(values)`. The values must
    not fall, nor a slope be negative. `graph.capacity` and `excess` are used up.
    """
    forest, active = start_search(graph, excess)
    if slopes.shape != excess.shape or values.ndim != 1:
        raise InputError(
            f"The slopes have shape {slopes.shape} and the values {values.shape}; "
            f"give slopes of shape {excess.shape} and one row of values."
        )
    check_range("Slopes", slopes, 0, MAX_CAPACITY)
    check_range("Values", values, -MAX_CAPACITY, MAX_CAPACITY)
    rises = np.asarray(np.diff(values.astype(np.int64), prepend=0), np.int64)
    if (rises[1:] < 0).any():
        raise InputError("The values fall somewhere; give them in rising order.")
    levels = np.full(graph.node_count, len(values), np.int32)
    outside = np.arange(graph.node_count, dtype=np.uint32)
    _raise_source(graph, excess, slopes.astype(np.int64), rises, forest, active, outside, levels)
    return levels


@uncounted_kernel
def _raise_source(
    graph: Graph,
    excess: Excess,
    slopes: Excess,
    rises: Excess,
    forest: Forest,
    active: Queue,
    outside: Indices,
    levels: Levels,
) -> None:
    count, clock = len(outside), 0
    for level in range(len(rises)):
        for place in range(count):
            node = outside[place]
            excess[node] += rises[level] * slopes[node]
            if excess[node] > 0:
                plant_root(forest, active, node)
        clock = grow_trees(graph, excess, forest, active, clock)
        kept = 0
        for place in range(count):
            node = outside[place]
            if forest.parent[node] == FREE:
                outside[kept] = node
                kept += 1
            else:
                levels[node] = level
        count = kept
