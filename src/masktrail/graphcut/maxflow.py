"""Maximum flow by augmenting paths, with search trees that outlive each augmentation.

The growth, augmentation and adoption stages are those of Boykov and Kolmogorov, "An experimental
comparison of min-cut/max-flow algorithms for energy minimization in vision", PAMI 2004. Only the
source's trees are grown, so nodes that lean to the sink cost nothing until flow reaches them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Mask
from masktrail.errors import InputError
from masktrail.graphcut.graph import Graph, Indices
from masktrail.graphcut.uncounted import step, uncounted_kernel

Excess = NDArray[np.int64]
"""Per node, its capacity from the source less its capacity to the sink."""

# What a node holds in place of the arc to its parent. They lie above every arc's index.
_ROOT = 2**32 - 3
_ORPHAN = 2**32 - 2
_FREE = 2**32 - 1

_UNROOTED = 2**31
"""The depth of a node whose way to the root is broken: more than any true depth."""


class _Forest(NamedTuple):
    parent: Indices
    """The arc from each node to its parent."""
    depth: Indices
    checked: NDArray[np.int64]
    """The augmentation after which the node's depth was last known to be right."""
    orphans: Indices


class _Queue(NamedTuple):
    """A ring of the nodes that the trees may still grow from, each at most once."""

    ring: Indices
    holds: Mask
    ends: Indices
    """Where the next node is read, and where the next is written."""


def min_cut(graph: Graph, excess: Excess) -> Mask:
    """Push a maximum flow, and return the smallest source side of a minimum cut.

    `graph.capacity` and `excess` are left holding the residual capacities. To solve again after
    terminal capacities change, add the change to `excess` and call again: the flow is kept.
    """
    count = graph.node_count
    if excess.shape != (count,) or excess.dtype != np.int64:
        raise InputError(
            f"The excess is {excess.dtype} of shape {excess.shape}; give int64 of shape ({count},)."
        )
    forest = _Forest(
        parent=np.empty(count, np.uint32),
        depth=np.empty(count, np.uint32),
        checked=np.empty(count, np.int64),
        orphans=np.empty(count, np.uint32),
    )
    active = _Queue(
        np.empty(count + 1, np.uint32), np.zeros(count, np.bool_), np.zeros(2, np.uint32)
    )
    _push_flow(graph, excess, forest, active)
    return forest.parent < _FREE


@uncounted_kernel
def _push_flow(graph: Graph, excess: Excess, forest: _Forest, active: _Queue) -> None:
    _plant_roots(excess, forest, active)
    clock = 0
    while active.ends[0] != active.ends[1]:
        node = _dequeue(active)
        arc = graph.first[node]
        while arc < graph.first[node + 1] and forest.parent[node] != _FREE:
            other = graph.head[arc]
            if graph.capacity[arc] > 0 and forest.parent[other] == _FREE:
                if excess[other] < 0:
                    clock += 1
                    orphan_count = _augment(graph, excess, forest, arc)
                    _adopt_orphans(graph, forest, active, orphan_count, clock)
                    continue  # The same arc may carry more.
                forest.parent[other] = graph.reverse[arc]
                forest.depth[other] = forest.depth[node] + 1
                forest.checked[other] = forest.checked[node]
                _enqueue(active, other)
            arc = np.uint32(arc + 1)


@step
def _plant_roots(excess: Excess, forest: _Forest, active: _Queue) -> None:
    for node in range(len(excess)):
        forest.parent[node] = _FREE
        if excess[node] > 0:
            forest.parent[node] = _ROOT
            forest.depth[node] = 0
            forest.checked[node] = 0
            _enqueue(active, np.uint32(node))


@step
def _augment(graph: Graph, excess: Excess, forest: _Forest, last_arc: np.uint32) -> int:
    """Saturate the path from a root through `last_arc`; list the nodes cut off and count them."""
    end = graph.head[last_arc]
    start = graph.head[graph.reverse[last_arc]]
    flow = min(-excess[end], graph.capacity[last_arc])
    root = start
    while forest.parent[root] != _ROOT:
        up = forest.parent[root]
        flow = min(flow, graph.capacity[graph.reverse[up]])
        root = graph.head[up]
    flow = min(flow, excess[root])

    excess[root] -= flow
    excess[end] += flow
    graph.capacity[last_arc] -= flow
    graph.capacity[graph.reverse[last_arc]] += flow
    count = 0
    node = start
    while node != root:
        up = forest.parent[node]
        graph.capacity[up] += flow
        graph.capacity[graph.reverse[up]] -= flow
        if graph.capacity[graph.reverse[up]] == 0:
            count = _orphan(forest, node, count)
        node = graph.head[up]
    if excess[root] == 0:
        count = _orphan(forest, root, count)
    return count


@step
def _orphan(forest: _Forest, node: np.uint32, count: int) -> int:
    forest.parent[node] = _ORPHAN
    forest.orphans[count] = node
    return count + 1


@step
def _adopt_orphans(graph: Graph, forest: _Forest, active: _Queue, count: int, clock: int) -> None:
    """Hang each orphan from its shallowest rooted neighbour, or else set it free.

    An adopted node stays rooted, so no node joins the list twice.
    """
    done = 0
    while done < count:
        node = forest.orphans[done]
        done += 1
        best_arc, best_depth = np.uint32(_FREE), _UNROOTED
        for arc in range(graph.first[node], graph.first[node + 1]):
            other = graph.head[arc]
            if forest.parent[other] < _ORPHAN and graph.capacity[graph.reverse[arc]] > 0:
                depth = _rooted_depth(graph, forest, other, clock)
                if depth < best_depth:
                    best_arc, best_depth = np.uint32(arc), depth
        forest.parent[node] = best_arc
        if best_arc == _FREE:
            count = _release(graph, forest, active, node, count)
        else:
            forest.depth[node] = best_depth + 1
            forest.checked[node] = clock


@step
def _rooted_depth(graph: Graph, forest: _Forest, start: np.uint32, clock: int) -> int:
    """Walk towards the root, and note the depths on the way so that later walks stop early."""
    steps = 0
    top = start
    while forest.checked[top] != clock and forest.parent[top] != _ROOT:
        if forest.parent[top] == _ORPHAN:
            return _UNROOTED
        top = graph.head[forest.parent[top]]
        steps += 1
    node = start
    for above in range(steps, 0, -1):
        forest.depth[node] = forest.depth[top] + above
        forest.checked[node] = clock
        node = graph.head[forest.parent[node]]
    return int(forest.depth[top] + steps)


@step
def _release(graph: Graph, forest: _Forest, active: _Queue, node: np.uint32, count: int) -> int:
    """Orphan a freed node's children, and wake the neighbours that could reach it again."""
    for arc in range(graph.first[node], graph.first[node + 1]):
        other, back = graph.head[arc], graph.reverse[arc]
        if forest.parent[other] != _FREE:
            if graph.capacity[back] > 0:
                _enqueue(active, other)
            if forest.parent[other] == back:
                count = _orphan(forest, other, count)
    return count


@step
def _enqueue(queue: _Queue, node: np.uint32) -> None:
    if not queue.holds[node]:
        queue.holds[node] = True
        back = queue.ends[1]
        queue.ring[back] = node
        queue.ends[1] = back + 1 if back + 1 < len(queue.ring) else 0


@step
def _dequeue(queue: _Queue) -> np.uint32:
    front = queue.ends[0]
    node: np.uint32 = queue.ring[front]
    queue.holds[node] = False
    queue.ends[0] = front + 1 if front + 1 < len(queue.ring) else 0
    return node
