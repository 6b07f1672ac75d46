"""One label's expansion move: a cut over its candidates that keeps its flow between turns.

The source side takes the label. Along an edge of weight `w` whose ends could both change, the two
arcs share `2w` if the ends agree now and `w` if they differ. Any split of that sum describes the
same move, once each end's excess counts its own arc's share. So the split that the last turn's
flow left is a valid start for the next, and only nodes near a change need new capacities.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Mask
from masktrail.graphcut.candidates import Candidates
from masktrail.graphcut.graph import Graph, Indices
from masktrail.graphcut.maxflow import Excess, min_cut
from masktrail.graphcut.uncounted import step, uncounted_kernel


class Labelling(NamedTuple):
    """The labels so far, and what each node pays for its own."""

    labels: NDArray[np.int32]
    costs: NDArray[np.int32]
    disturbed: NDArray[np.int32]
    """The last turn on which the node or a neighbour changed its label."""


class Move(NamedTuple):
    """A label's own flow network. Its nodes, called sites, are the label's candidates."""

    label: int
    sites: Candidates
    network: Graph
    """A site has its node's arcs in the same order; those that leave the sites are loops."""
    excess: Excess


def build_move(
    graph: Graph, label: int, sites: Candidates, scratch: Indices, spare_arcs: Indices | None = None
) -> Move:
    """Lay out a network with no capacities yet. `scratch` is any array with a place per node.

    `spare_arcs` are counts of arcs left for the caller to link: at each site, then at more nodes.
    """
    first = np.empty(len(sites.nodes) + 1, np.uint32)
    _number_sites(graph, sites.nodes, scratch, first)
    if spare_arcs is not None:
        first = np.pad(first, (0, len(spare_arcs) - len(sites.nodes)), "edge")
        first[1:] += spare_arcs.cumsum(dtype=np.uint32)
    arc_count = first[-1]
    network = Graph(
        first,
        head=np.empty(arc_count, np.uint32),
        reverse=np.empty(arc_count, np.uint32),
        capacity=np.zeros(arc_count, np.int32),
    )
    _link_sites(graph, sites.nodes, scratch, network)
    return Move(label, sites, network, np.empty(network.node_count, np.int64))


def make_move(graph: Graph, move: Move, labelling: Labelling, last_turn: int, turn: int) -> bool:
    """Give the label to the smallest set that lowers the energy most; say if there was one.

    `last_turn` is when this move was last made, or 0 if never.
    """
    leaning = set_capacities(graph, move, labelling, last_turn)
    return leaning and cut_move(graph, move, labelling, turn)


def cut_move(graph: Graph, move: Move, labelling: Labelling, turn: int) -> bool:
    """The second half of `make_move`, once the network is up to date."""
    return _relabel(graph, move, labelling, min_cut(move.network, move.excess), turn)


@uncounted_kernel
def _number_sites(graph: Graph, nodes: Indices, site_of: Indices, first: Indices) -> None:
    first[0] = arc_count = np.int64(0)
    for site in range(len(nodes)):
        node = nodes[site]
        site_of[node] = site
        arc_count += np.int64(graph.first[node + 1] - graph.first[node])
        first[site + 1] = arc_count


@uncounted_kernel
def _link_sites(graph: Graph, nodes: Indices, site_of: Indices, network: Graph) -> None:
    for site in range(len(nodes)):
        node = nodes[site]
        link = network.first[site]
        for arc in range(graph.first[node], graph.first[node + 1]):
            other = graph.head[arc]
            # An entry that another label left behind does not point back at its node.
            other_site = site_of[other]
            if other_site < len(nodes) and nodes[other_site] == other:
                network.head[link] = other_site
                position = graph.reverse[arc] - graph.first[other]
                network.reverse[link] = network.first[other_site] + position
            else:
                network.head[link] = site
                network.reverse[link] = link
            link = np.uint32(link + 1)


@uncounted_kernel
def set_capacities(graph: Graph, move: Move, labelling: Labelling, last_turn: int) -> bool:
    """Bring the disturbed sites up to date, and say whether any leans towards the label."""
    network = move.network
    leaning = False
    for site in range(len(move.sites.nodes)):
        node = move.sites.nodes[site]
        if labelling.disturbed[node] < last_turn:
            continue
        own = labelling.labels[node]
        excess = labelling.costs[node] - move.sites.costs[site]
        link = network.first[site]
        for arc in range(graph.first[node], graph.first[node + 1]):
            other = graph.head[arc]
            theirs = labelling.labels[other]
            weight = graph.capacity[arc] * (other != node)
            agreement = weight * (theirs == own)
            movable = (network.head[link] != site) & (own != move.label) & (theirs != move.label)
            share = _share_out(network, link, (weight + agreement) * movable)
            excess += share - agreement + weight * (theirs == move.label)
            link = np.uint32(link + 1)
        move.excess[site] = excess
        leaning |= excess > 0
    return leaning


@step
def _share_out(network: Graph, link: np.uint32, total: int) -> int:
    """Make an edge's two arcs sum to `total`, with as little change to its flow as possible."""
    back = network.reverse[link]
    share: int = (total + network.capacity[link] - network.capacity[back]) >> 1
    share = min(max(share, 0), total)
    network.capacity[link] = share
    network.capacity[back] = total - share
    return share


@uncounted_kernel
def _relabel(graph: Graph, move: Move, labelling: Labelling, taken: Mask, turn: int) -> bool:
    changed = False
    for site in range(len(move.sites.nodes)):
        if taken[site]:
            node = move.sites.nodes[site]
            labelling.labels[node] = move.label
            labelling.costs[node] = move.sites.costs[site]
            labelling.disturbed[node] = turn
            for arc in range(graph.first[node], graph.first[node + 1]):
                labelling.disturbed[graph.head[arc]] = turn
            changed = True
    return changed
