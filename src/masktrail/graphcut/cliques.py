"""Robust P^n cliques, and their part in an expansion move.

Kohli, Ladický and Torr, "Robust higher order potentials for enforcing label consistency", IJCV
2009. A clique pays `min(slope * dissenters, ceiling)`, counted against its commonest label. While
the ceiling is met by half the members or fewer, at most one label at a time earns a discount on
it. In a move that is the expanding label or the one that leads now, and each gets a node:

- the *gatherer* earns its discount on the source side, less `slope` per member that stays behind;
- the *keeper* earns its discount on the sink side, less `slope` per member that leaves.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masktrail.graphcut.candidates import NO_LABEL, Candidates
from masktrail.graphcut.graph import Graph, Indices
from masktrail.graphcut.moves import Labelling, Move, build_move, cut_move, set_capacities
from masktrail.graphcut.uncounted import step, uncounted_kernel

_NO_SITE = 2**32 - 1


class Cliques(NamedTuple):
    """Cliques of one size. No ceiling is above its slope times half that size."""

    members: Indices
    """`(C, size)` nodes. A node that is listed twice counts twice."""
    slopes: NDArray[np.int32]
    ceilings: NDArray[np.int64]


class CliqueMove(NamedTuple):
    """A move whose network has, after its sites, a gatherer and a keeper per touched clique.

    Those have an arc to each member that is a site, in the members' order.
    """

    move: Move
    cliques: Cliques
    touched: Indices
    """The cliques that hold a site."""


def clique_sway(cliques: Cliques, node_count: int) -> NDArray[np.int64]:
    """The most that each node's cliques can gain or lose by its label."""
    sway = np.zeros(node_count, np.int64)
    _sum_slopes(cliques, sway)
    return sway


def build_clique_move(graph: Graph, cliques: Cliques, label: int, sites: Candidates) -> CliqueMove:
    """Lay out a network with no capacities yet."""
    site_count = len(sites.nodes)
    site_of = np.full(graph.node_count, _NO_SITE, np.uint32)
    site_of[sites.nodes] = np.arange(site_count, dtype=np.uint32)
    site_arcs, clique_arcs = (np.zeros(n, np.uint32) for n in (site_count, len(cliques.members)))
    _count_arcs(cliques, site_of, site_arcs, clique_arcs)
    touched = np.flatnonzero(clique_arcs).astype(np.uint32)
    spare_arcs = np.concatenate([site_arcs, clique_arcs[touched].repeat(2)])
    built = CliqueMove(build_move(graph, label, sites, site_of, spare_arcs), cliques, touched)
    _link_cliques(built, site_of, built.move.network.first[1 : site_count + 1] - site_arcs)
    return built


def make_clique_move(
    graph: Graph, move: CliqueMove, labelling: Labelling, last_turn: int, turn: int
) -> bool:
    """`make_move`, for the energy with cliques."""
    leaning = set_capacities(graph, move.move, labelling, last_turn)
    _restore_clique_flow(graph, move.move, labelling, last_turn)
    changed = _update_cliques(move, labelling, last_turn)
    return (leaning or changed) and cut_move(graph, move.move, labelling, turn)


@uncounted_kernel
def _sum_slopes(cliques: Cliques, sums: NDArray[np.int64]) -> None:
    for clique in range(len(cliques.members)):
        for place in range(cliques.members.shape[1]):
            sums[cliques.members[clique, place]] += cliques.slopes[clique]


@uncounted_kernel
def _count_arcs(
    cliques: Cliques, site_of: Indices, site_arcs: Indices, clique_arcs: Indices
) -> None:
    for clique in range(len(cliques.members)):
        for place in range(cliques.members.shape[1]):
            site = site_of[cliques.members[clique, place]]
            if site != _NO_SITE:
                site_arcs[site] += 2
                clique_arcs[clique] += 1


@uncounted_kernel
def _link_cliques(built: CliqueMove, site_of: Indices, next_arc: Indices) -> None:
    """Give each site, after its own arcs, a pair per clique: to the gatherer, to the keeper."""
    network, members = built.move.network, built.cliques.members
    for index in range(len(built.touched)):
        gatherer = len(next_arc) + 2 * index
        position = 0
        for place in range(members.shape[1]):
            site = site_of[members[built.touched[index], place]]
            if site != _NO_SITE:
                for role in range(2):
                    out = np.uint32(network.first[gatherer + role] + position)
                    back = np.uint32(next_arc[site] + role)
                    network.head[out], network.head[back] = site, gatherer + role
                    network.reverse[out], network.reverse[back] = back, out
                next_arc[site] += 2
                position += 1


@uncounted_kernel
def _restore_clique_flow(graph: Graph, move: Move, labelling: Labelling, last_turn: int) -> None:
    """Add the flow from their cliques to the sites whose excess has just been set anew."""
    network = move.network
    for site in range(len(move.sites.nodes)):
        node = move.sites.nodes[site]
        if labelling.disturbed[node] >= last_turn > 0:
            start = network.first[site] + graph.first[node + 1] - graph.first[node]
            for link in range(start, network.first[site + 1], 2):
                move.excess[site] += network.capacity[link]
                move.excess[site] -= network.capacity[network.reverse[link + 1]]


@uncounted_kernel
def _update_cliques(built: CliqueMove, labelling: Labelling, last_turn: int) -> bool:
    """Bring the cliques with a disturbed member up to date, and say whether there were any."""
    move, cliques = built.move, built.cliques
    size = cliques.members.shape[1]
    changed = False
    for index in range(len(built.touched)):
        clique = built.touched[index]
        if not _is_disturbed(cliques, clique, labelling, last_turn):
            continue
        changed = True
        slope, ceiling = cliques.slopes[clique], cliques.ceilings[clique]
        gatherer = len(move.sites.nodes) + 2 * index
        leader = _leader(cliques, clique, labelling)
        gathered = _count(cliques, clique, labelling, move.label)
        kept = _count(cliques, clique, labelling, leader)
        first, stop = move.network.first[gatherer], move.network.first[gatherer + 1]
        for link in range(first, stop):
            gathered += _label_at(move, labelling, link) != move.label
        gain = max(ceiling - slope * (size - gathered), 0)
        loss = max(ceiling - slope * (size - kept), 0)
        loss *= leader != move.label and leader != NO_LABEL
        move.excess[gatherer], move.excess[gatherer + 1] = gain, -loss
        for link in range(first, stop):
            own = _label_at(move, labelling, link)
            _set_arc(move, move.network.reverse[link], slope * (gain > 0 and own != move.label))
            _set_arc(move, link + stop - first, slope * (loss > 0 and own == leader))
    return changed


@step
def _label_at(move: Move, labelling: Labelling, link: int) -> int:
    """The label of the site that an arc enters."""
    label: int = labelling.labels[move.sites.nodes[move.network.head[link]]]
    return label


@step
def _set_arc(move: Move, back: int, capacity: int) -> None:
    """Give the arc opposite `back` a capacity, and keep as much of its flow as fits."""
    network = move.network
    arc = network.reverse[back]
    tail, head = network.head[back], network.head[arc]
    old_flow = network.capacity[back]
    flow = min(old_flow, capacity)
    network.capacity[arc], network.capacity[back] = capacity - flow, flow
    # A site's excess counts the old flow, and that of a clique's node none yet.
    move.excess[tail] += old_flow * (tail < head) - flow
    move.excess[head] += flow - old_flow * (head < tail)


@step
def _is_disturbed(
    cliques: Cliques, clique: np.uint32, labelling: Labelling, last_turn: int
) -> bool:
    for place in range(cliques.members.shape[1]):
        if labelling.disturbed[cliques.members[clique, place]] >= last_turn:
            return True
    return False


@step
def _leader(cliques: Cliques, clique: np.uint32, labelling: Labelling) -> int:
    """The label of more than half the members, if there is one (Boyer and Moore's vote)."""
    leader, lead = NO_LABEL, 0
    for place in range(cliques.members.shape[1]):
        label = labelling.labels[cliques.members[clique, place]]
        leader = leader if lead else label
        lead += 1 if label == leader else -1
    return leader


@step
def _count(cliques: Cliques, clique: np.uint32, labelling: Labelling, label: int) -> int:
    count = 0
    for place in range(cliques.members.shape[1]):
        count += labelling.labels[cliques.members[clique, place]] == label
    return count
