import itertools
from typing import NamedTuple

import maxflow
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from masktrail.errors import InputError
from masktrail.graphcut import Candidates, build_graph, label_nodes
from masktrail.graphcut.candidates import MAX_COST
from masktrail.graphcut.cliques import Cliques, build_clique_move, make_clique_move
from masktrail.graphcut.expansion import expand
from masktrail.graphcut.graph import MAX_CAPACITY
from masktrail.graphcut.moves import Labelling, build_move, make_move

seeded = settings(derandomize=True, deadline=None, max_examples=80)
seeds = st.integers(0, 2**32)

FORBIDDEN = 10**12


class Problem(NamedTuple):
    edges: np.ndarray
    weights: np.ndarray
    costs: np.ndarray  # (nodes, labels)
    cliques: Cliques | None = None

    def graph(self):
        return build_graph(len(self.costs), self.edges, self.weights)

    def candidates(self):
        allowed = [np.flatnonzero(column < FORBIDDEN).astype(np.uint32) for column in self.costs.T]
        return [
            Candidates(nodes, self.costs[nodes, label].astype(np.int32))
            for label, nodes in enumerate(allowed)
        ]

    def energy(self, labels):
        """Of one labelling, or of each in a stack."""
        cut = labels[..., self.edges[:, 0]] != labels[..., self.edges[:, 1]]
        total = self.costs[np.arange(len(self.costs)), labels].sum(axis=-1) + cut @ self.weights
        if self.cliques:
            members, slopes, ceilings = self.cliques
            differing = labels[..., members, None] != np.arange(self.costs.shape[1])
            total += np.minimum(differing.sum(-2).min(-1) * slopes, ceilings).sum(-1)
        return total

    def with_cliques(self, seed):
        rng = np.random.default_rng(seed)
        count, size = rng.integers(1, 7), rng.integers(2, 9)
        members = rng.integers(0, len(self.costs), (count, size), np.uint32)
        slopes = rng.integers(0, 15, count, np.int32)
        ceilings = rng.integers(slopes // 2, slopes * size // 2 + 1)
        return self._replace(cliques=Cliques(members, slopes, ceilings))


def random_problem(seed, nodes, labels, weight=8, cost=12):
    rng = np.random.default_rng(seed)
    edges = rng.integers(0, nodes, (2 * nodes, 2))
    costs = rng.integers(-cost, cost + 1, (nodes, labels))
    forbidden = rng.random(costs.shape) < rng.choice([0, 0.4])
    forbidden[np.arange(nodes), rng.integers(0, labels, nodes)] = False
    costs[forbidden] = FORBIDDEN
    return Problem(edges, rng.integers(0, weight + 1, len(edges)), costs)


def subsets(count):
    return np.array(list(itertools.product([False, True], repeat=count)))


def peer_move(problem, labels, alpha):
    """The best expansion by PyMaxflow, on the textbook graph for a submodular pair term."""
    graph = maxflow.GraphFloat()
    nodes = graph.add_nodes(len(labels))
    graph.add_grid_tedges(nodes, problem.costs[:, alpha], problem.costs[nodes, labels])
    for (p, q), weight in zip(problem.edges, problem.weights, strict=True):
        if p != q:
            neither = weight * (labels[p] != labels[q])
            only_p, only_q = weight * (labels[q] != alpha), weight * (labels[p] != alpha)
            graph.add_tedge(p, only_p, neither)
            graph.add_tedge(q, 0, only_p)
            graph.add_edge(p, q, only_p + only_q - neither, 0)
    graph.maxflow()
    return np.where(graph.get_grid_segments(nodes), alpha, labels)


def test_neighbours_outvote_a_weak_preference_and_a_node_without_labels_gets_none():
    graph = build_graph(4, np.array([[0, 1], [1, 2], [2, 3]]), np.array([2, 2, 2]))
    candidates = [
        Candidates(np.array([0, 1, 2]), np.array([0, 3, 0])),
        Candidates(np.array([1]), np.array([0])),
    ]
    assert label_nodes(graph, candidates).tolist() == [0, 0, 0, -1]


@seeded
@given(seeds, st.integers(1, 10), st.sampled_from([(8, 12), (MAX_CAPACITY, MAX_COST)]))
def test_two_labels_reach_the_global_minimum(seed, nodes, limits):
    problem = random_problem(seed, nodes, 2, *limits)
    labels = label_nodes(problem.graph(), problem.candidates())
    assert problem.energy(labels) == problem.energy(subsets(nodes).astype(int)).min()


@seeded
@given(seeds, st.integers(1, 10))
def test_two_labels_reach_the_global_minimum_with_cliques(seed, nodes):
    problem = random_problem(seed, nodes, 2, cost=40).with_cliques(seed)
    labels = expand(problem.graph(), problem.candidates(), problem.cliques)
    assert problem.energy(labels) == problem.energy(subsets(nodes).astype(int)).min()


@pytest.mark.parametrize("with_cliques", [False, True])
@seeded
@given(seeds, st.integers(2, 9), st.integers(2, 5))
def test_every_move_is_optimal_on_reused_flow(with_cliques, seed, nodes, label_count):
    problem = random_problem(seed, nodes, label_count)
    graph, scratch = problem.graph(), np.zeros(nodes, np.uint32)
    offers = enumerate(problem.candidates())
    if with_cliques:
        problem, make = problem.with_cliques(seed), make_clique_move
        moves = [build_clique_move(graph, problem.cliques, *offer) for offer in offers]
    else:
        make, moves = make_move, [build_move(graph, *offer, scratch) for offer in offers]
    # The dearest start makes many moves change something.
    start = np.where(problem.costs < FORBIDDEN, problem.costs, -FORBIDDEN)
    labelling = Labelling(
        start.argmax(axis=1).astype(np.int32),
        start.max(axis=1).astype(np.int32),
        np.zeros(nodes, np.int32),
    )
    last_turns = [0] * label_count
    order = np.random.default_rng(seed).integers(0, label_count, 12).tolist()
    for turn, alpha in enumerate(order, start=1):
        before = problem.energy(labelling.labels)
        best = problem.energy(np.where(subsets(nodes), alpha, labelling.labels)).min()

        changed = make(graph, moves[alpha], labelling, last_turns[alpha], turn)

        last_turns[alpha] = turn
        assert problem.energy(labelling.labels) == best
        assert changed == (best < before)


@seeded
@given(seeds, st.integers(1, 120), st.integers(1, 6))
def test_pymaxflow_finds_no_better_expansion(seed, nodes, label_count):
    problem = random_problem(seed, nodes, label_count)
    labels = label_nodes(problem.graph(), problem.candidates())
    assert problem.energy(labels) < FORBIDDEN / 2
    for alpha in range(label_count):
        assert problem.energy(peer_move(problem, labels, alpha)) == problem.energy(labels)


@pytest.mark.parametrize(
    ("nodes", "costs", "message"),
    [
        ([0, 1], [0], r"\(2,\) do not fit costs of shape \(1,\)"),
        ([[0]], [[0]], "flat"),
        ([2], [0], "from 0 to 1"),
        ([1, 1], [0, 0], "repeat"),
        ([0], [0.5], "float64"),
        ([0], [MAX_COST + 1], "Costs run"),
    ],
)
def test_bad_candidates_are_refused(nodes, costs, message):
    graph = build_graph(2, np.array([[0, 1]]), np.array([1]))
    with pytest.raises(InputError, match=message):
        label_nodes(graph, [Candidates(np.array(nodes), np.array(costs))])


def test_one_way_edges_are_refused():
    graph = build_graph(2, np.array([[0, 1]]), np.array([1]), np.array([2]))
    with pytest.raises(InputError, match="Potts"):
        label_nodes(graph, [])
