import maxflow
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from masktrail.errors import InputError
from masktrail.graphcut import build_graph, min_cut, parametric_cuts


def test_a_chain_joins_the_source_one_link_at_a_time():
    graph = build_graph(3, np.array([[0, 1], [1, 2]]), np.array([1, 1]))
    levels = parametric_cuts(graph, np.array([5, -3, -100]), np.ones(3, int), np.array([0, 2, 4]))
    assert levels.tolist() == [0, 2, 3]


@given(st.integers(0, 2**32), st.integers(1, 60), st.sampled_from([2, 50, 2**20]))
def test_each_level_is_the_cut_of_a_separate_solve(seed, count, largest):
    rng = np.random.default_rng(seed)
    edges = rng.integers(0, count, (rng.integers(0, 4 * count), 2))
    arcs = edges, *rng.integers(0, largest + 1, (2, len(edges)))
    excess, slopes = rng.integers(-4 * largest, 2 * largest, count), rng.integers(0, 3, count)
    values = np.sort(rng.integers(-largest, 3 * largest, rng.integers(0, 9)))
    levels = parametric_cuts(build_graph(count, *arcs), excess.copy(), slopes, values)
    for level, value in enumerate(values):
        alone = min_cut(build_graph(count, *arcs), excess + value * slopes)
        assert np.array_equal(levels <= level, alone)


def test_the_cuts_of_a_grid_are_as_small_as_a_peers():
    rng = np.random.default_rng(0)
    nodes = np.arange(900).reshape(30, 30)
    ends = ((nodes[1:], nodes[:-1]), (nodes[:, 1:], nodes[:, :-1]))
    edges = np.concatenate([np.stack(pair, -1).reshape(-1, 2) for pair in ends])
    weights, excess = rng.integers(0, 40, len(edges)), rng.integers(-100, 100, 900)
    values = np.arange(-30, 31, 6)
    graph = build_graph(900, edges, weights)
    levels = parametric_cuts(graph, excess.copy(), np.ones(900, int), values)
    assert len(np.unique(levels)) > 8
    for level, value in enumerate(values):
        terminals, side = excess + value, levels <= level
        peer = maxflow.GraphInt()
        peer.add_grid_tedges(peer.add_nodes(900), terminals.clip(min=0), (-terminals).clip(min=0))
        peer.add_edges(*edges.T, weights, weights)
        paid = terminals[~side].clip(min=0).sum() - terminals[side].clip(max=0).sum()
        assert paid + weights[side[edges[:, 0]] != side[edges[:, 1]]].sum() == peer.maxflow()


@pytest.mark.parametrize(
    ("slopes", "values", "cause"),
    [
        ([1, -1], [0, 1], "Slopes run from -1"),
        ([1, 1], [1, 0], "rising order"),
        ([1], [0, 1], "shape"),
        ([1, 1], [0.5], "integers"),
    ],
)
def test_a_problem_whose_cuts_need_not_nest_is_refused(slopes, values, cause):
    graph = build_graph(2, np.array([[0, 1]]), np.array([1]))
    with pytest.raises(InputError, match=cause):
        parametric_cuts(graph, np.zeros(2, np.int64), np.array(slopes), np.array(values))
