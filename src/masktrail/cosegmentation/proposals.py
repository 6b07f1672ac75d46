"""The pool of a frame: constrained parametric min-cuts (equation 5) from grids of seeds.

A seed is forced to be figure, and all that lies outside a square around it to be ground. The
problems of one grid are solved together, as the parts of one graph.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Floats
from masktrail.compiled import kernel
from masktrail.cosegmentation.pool import Pool, nested_pieces
from masktrail.cosegmentation.seeds import Squares, lay_squares, plant_seeds
from masktrail.cosegmentation.superpixels import Borders, Superpixels
from masktrail.graphcut import Graph, build_graph, parametric_cuts

REACHES = (0.08, 0.15, 0.28, 0.48)
"""Half the side of a seed's square, in each grid, as a share of the root of the frame's area."""

LAMBDAS = np.linspace(-0.6, 0.6, 11)
"""What a cell gains by being figure. Its own term, a of equation 5, lies from -1 to 1."""

STIFFNESS = 0.1
"""The cost of a cell of outline where there is no edge, as a share of the reach."""

UNIT = 256
"""Capacities are whole multiples of one over this."""

FORCED = 2**40


class Cue(NamedTuple):
    """What proposals are cut on: the edge map, the flow field, or both."""

    fields: Sequence[Floats]
    """Each is `(N, D)`, scaled so that a distance of 1 is noise."""
    similarity: Floats
    """g of equation 5 on each border, from 0 to 1."""
    tolerance: float
    """See `plant_seeds`."""


def propose(superpixels: Superpixels, borders: Borders, cues: Sequence[Cue], most: int) -> Pool:
    """Up to `most` distinct proposals: of each grid and cue, those with the best outlines."""
    found = []
    for share in REACHES:
        reach = share * math.sqrt(superpixels.nodes.size)
        squares = lay_squares(superpixels, borders, reach)
        for cue in cues:
            pool = _solve(squares, superpixels, borders, cue, reach).distinct()
            outlines = _outline_similarity(pool, borders, cue.similarity, len(superpixels.areas))
            found.append((pool, np.argsort(np.argsort(outlines, kind="stable"))))
    pool = Pool.joined([pool for pool, _ in found])
    # Taking each list's best in turn keeps every size and cue in the pool.
    order = np.argsort(np.concatenate([ranks for _, ranks in found]), kind="stable")
    return pool.keeping(np.argsort(order) < most).distinct()


def cut_levels(graph: Graph, gains: Floats, areas: Floats, lambdas: Floats) -> NDArray[np.int32]:
    """`parametric_cuts` for real numbers. An infinite gain forces a node."""
    excess = np.rint(np.clip(gains * UNIT, -FORCED, FORCED)).astype(np.int64)
    values = np.rint(lambdas * UNIT).astype(np.int64)
    return parametric_cuts(graph, excess, areas.astype(np.int64), values)


def capacities(costs: Floats) -> NDArray[np.int64]:
    return np.asarray(np.rint(costs * UNIT), np.int64)


def _solve(
    squares: Squares, superpixels: Superpixels, borders: Borders, cue: Cue, reach: float
) -> Pool:
    nodes = squares.members.nodes
    areas = superpixels.areas[nodes]
    costs = np.asarray(STIFFNESS * reach * borders.lengths * cue.similarity, np.float32)
    leaving, border = squares.exits.T
    seeds, leanings = plant_seeds(squares, cue.fields, cue.tolerance)
    gains = (leanings * areas - np.bincount(leaving, costs[border], len(nodes))).astype(np.float32)
    gains[seeds] = np.inf
    graph = build_graph(len(nodes), squares.edges, capacities(costs)[squares.borders])
    levels = cut_levels(graph, gains, areas, LAMBDAS)
    starts, copies = nested_pieces(graph, levels, len(LAMBDAS), areas, seeds)
    return Pool(starts, nodes[copies])


def _outline_similarity(pool: Pool, borders: Borders, similarity: Floats, count: int) -> Floats:
    """The mean of g along each proposal's outline, by which CPMC also thins its pool."""
    lengths = build_graph(count, borders.pairs, capacities(borders.lengths))
    costs = build_graph(count, borders.pairs, capacities(borders.lengths * similarity))
    return np.asarray((_cut(costs, pool) + 1) / (_cut(lengths, pool) + 1), np.float32)


@kernel
def _cut(graph: Graph, pool: Pool) -> NDArray[np.int64]:
    totals = np.zeros(len(pool.starts) - 1, np.int64)
    holder = np.full(len(graph.first) - 1, -1, np.int32)
    for proposal in range(len(totals)):
        members = pool.nodes[pool.starts[proposal] : pool.starts[proposal + 1]]
        for node in members:
            holder[node] = proposal
        for node in members:
            for arc in range(graph.first[node], graph.first[node + 1]):
                totals[proposal] += graph.capacity[arc] * (holder[graph.head[arc]] != proposal)
    return totals
