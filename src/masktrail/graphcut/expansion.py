"""Alpha-expansion for Potts energies, with a list of candidate nodes per label.

Boykov, Veksler and Zabih, "Fast approximate energy minimization via graph cuts", PAMI 2001.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from masktrail.errors import InputError
from masktrail.graphcut.candidates import MAX_COST, Candidates, drop_decided, rank_labels
from masktrail.graphcut.cliques import Cliques, build_clique_move, clique_sway, make_clique_move
from masktrail.graphcut.graph import Graph, check_range
from masktrail.graphcut.moves import Labelling, build_move, make_move

_Turn = Callable[[int, int], bool]
"""Makes one label's move, given its last turn and this one, and says if any node changed."""


def label_nodes(graph: Graph, candidates: Sequence[Candidates]) -> NDArray[np.int32]:
    """Minimise the labels' costs plus the capacities of the edges whose ends differ.

    A label is its position in `candidates`; a node that is in no list gets -1. With two labels
    the result is a global minimum. With more, no expansion move improves it.
    """
    if not np.array_equal(graph.capacity, graph.capacity[graph.reverse]):
        raise InputError("An edge has two different capacities; give one Potts weight per edge.")
    return expand(graph, [_checked(offer, graph.node_count) for offer in candidates])


def expand(
    graph: Graph, candidates: Sequence[Candidates], cliques: Cliques | None = None
) -> NDArray[np.int32]:
    """`label_nodes`, for arrays that are valid and of the declared types by construction."""
    ranking = rank_labels(graph.node_count, candidates)
    sway = None if cliques is None else clique_sway(cliques, graph.node_count)
    contested = [
        (label, sites)
        for label, sites in enumerate(drop_decided(graph, candidates, ranking, sway))
        if len(sites.nodes)
    ]
    labelling = Labelling(ranking.labels, ranking.lowest, np.zeros(graph.node_count, np.int32))
    scratch = np.zeros(graph.node_count, np.uint32)
    if len(contested) == 2:
        # With one label on every open node, the other's move reaches every labelling.
        label, sites = contested.pop(0)
        labelling.labels[sites.nodes] = label
        labelling.costs[sites.nodes] = sites.costs
    moves: list[_Turn] = [
        partial(make_move, graph, build_move(graph, label, sites, scratch), labelling)
        if cliques is None
        else partial(
            make_clique_move, graph, build_clique_move(graph, cliques, label, sites), labelling
        )
        for label, sites in contested
    ]
    _take_turns(moves)
    return labelling.labels


def _take_turns(moves: Sequence[_Turn]) -> None:
    """Go round the moves until each has been made since the last change by another."""
    turn = settled = 0
    while settled < len(moves):
        move = moves[turn % len(moves)]
        turn += 1
        changed = move(max(turn - len(moves), 0), turn)
        settled = 1 if changed else settled + 1


def _checked(offer: Candidates, node_count: int) -> Candidates:
    nodes, costs = offer
    if nodes.ndim != 1 or nodes.shape != costs.shape:
        raise InputError(
            f"Candidate nodes of shape {nodes.shape} do not fit costs of shape {costs.shape}; "
            "give two flat arrays of one length."
        )
    check_range("Candidate nodes", nodes, 0, node_count - 1)
    check_range("Costs", costs, -MAX_COST, MAX_COST)
    if (nodes[1:] <= nodes[:-1]).any():
        raise InputError("Candidate nodes repeat or are out of order; list them in rising order.")
    return Candidates(nodes.astype(np.uint32), costs.astype(np.int32))
