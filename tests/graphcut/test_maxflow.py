import itertools

import maxflow
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from masktrail.errors import InputError
from masktrail.graphcut import build_graph, min_cut
from masktrail.graphcut.graph import MAX_CAPACITY

seeded = settings(derandomize=True, deadline=None, max_examples=100)
seeds = st.integers(0, 2**32)


def random_network(rng, count, largest):
    """Loops, parallel edges, one-way arcs and nodes without a terminal all occur."""
    edges = rng.integers(0, count, (rng.integers(0, 4 * count), 2))
    forward, backward = rng.integers(0, largest + 1, (2, len(edges)))
    excess = rng.integers(-3 * largest, 3 * largest + 1, count) * (rng.random(count) < rng.random())
    return (edges, forward, backward), excess


def cut_value(arcs, excess, source_side):
    edges, forward, backward = arcs
    tail, head = source_side[edges].T
    terminals = excess[~source_side].clip(min=0).sum() - excess[source_side].clip(max=0).sum()
    return terminals + forward[tail & ~head].sum() + backward[head & ~tail].sum()


def peer_flow(arcs, excess):
    graph = maxflow.GraphFloat()
    nodes = graph.add_nodes(len(excess))
    graph.add_grid_tedges(nodes, excess.clip(min=0), (-excess).clip(min=0))
    for (tail, head), forward, backward in zip(*arcs, strict=True):
        if tail != head:
            graph.add_edge(tail, head, forward, backward)
    return graph.maxflow()


def test_a_chain_is_cut_at_its_weakest_edge():
    graph = build_graph(4, np.array([[0, 1], [1, 2], [2, 3]]), np.array([5, 2, 4]))
    excess = np.array([9, 0, 0, -9])
    assert min_cut(graph, excess).tolist() == [True, True, False, False]
    assert excess.tolist() == [7, 0, 0, -7]


def test_a_graph_may_be_empty():
    graph = build_graph(0, np.empty((0, 2), int), np.empty(0, int))
    assert min_cut(graph, np.empty(0, np.int64)).shape == (0,)


@seeded
@given(seeds, st.integers(1, 7))
def test_the_source_side_is_the_smallest_of_the_minimum_cuts(seed, count):
    arcs, excess = random_network(np.random.default_rng(seed), count, 3)
    sides = np.array(list(itertools.product([False, True], repeat=count)))
    values = np.array([cut_value(arcs, excess, side) for side in sides])

    found = min_cut(build_graph(count, *arcs), excess)

    assert found.tolist() == sides[values == values.min()].all(axis=0).tolist()


@seeded
@given(seeds, st.integers(1, 300), st.sampled_from([2, 100, MAX_CAPACITY]))
def test_flow_and_cut_equal_pymaxflows(seed, count, largest):
    arcs, excess = random_network(np.random.default_rng(seed), count, largest)
    left = excess.copy()

    side = min_cut(build_graph(count, *arcs), left)

    flow = excess.clip(min=0).sum() - left.clip(min=0).sum()
    assert flow == cut_value(arcs, excess, side) == peer_flow(arcs, excess)


@seeded
@given(seeds, st.integers(1, 100))
def test_solving_again_on_kept_flow_equals_a_fresh_solve(seed, count):
    rng = np.random.default_rng(seed)
    arcs, excess = random_network(rng, count, 20)
    graph, left = build_graph(count, *arcs), excess.copy()
    for change in rng.integers(-10, 11, (3, count)):
        excess += change
        left += change
        fresh = min_cut(build_graph(count, *arcs), excess.copy())
        assert np.array_equal(min_cut(graph, left), fresh)


@pytest.mark.parametrize(
    ("count", "edges", "capacities", "message"),
    [
        (-1, [[0, 1]], [1], "-1 nodes"),
        (2, [0, 1], [1], r"shape \(2,\)"),
        (2, [[0, 1]], [1, 1], r"\(1, 2\) do not fit"),
        (2, [[0, 2]], [1], "from 0 to 1"),
        (2, [[-1, 1]], [1], "from -1"),
        (2, [[0, 1]], [-1], "Capacities run"),
        (2, [[0, 1]], [MAX_CAPACITY + 1], "Capacities run"),
        (2, [[0, 1]], [0.5], "float64"),
    ],
)
def test_bad_edges_are_refused(count, edges, capacities, message):
    with pytest.raises(InputError, match=message):
        build_graph(count, np.array(edges), np.array(capacities))


@pytest.mark.parametrize("excess", [np.zeros(3, np.int64), np.zeros(2)])
def test_an_excess_that_does_not_fit_is_refused(excess):
    with pytest.raises(InputError, match=r"int64 of shape \(2,\)"):
        min_cut(build_graph(2, np.array([[0, 1]]), np.array([1])), excess)
