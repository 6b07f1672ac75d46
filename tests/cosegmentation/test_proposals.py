import numpy as np

from masktrail.cosegmentation.contrasts import frame_cues, frame_pool
from masktrail.cosegmentation.energy import overlaps
from masktrail.cosegmentation.proposals import pose, propose
from masktrail.cosegmentation.seeds import lay_squares
from masktrail.graphcut import build_graph, min_cut


def best_overlap(pool, survey, mask):
    superpixels = survey.superpixels
    return overlaps(pool, superpixels.areas, superpixels.means(mask.astype(np.float32))).max()


def test_a_pool_has_hundreds_of_distinct_connected_proposals_and_the_object(card, is_connected):
    _, mask, survey = card
    pool = frame_pool(survey, 2000)
    members = {frozenset(pool.members(proposal).tolist()) for proposal in range(pool.size)}
    assert 100 <= len(members) == pool.size <= 2000
    assert all(is_connected(np.isin(survey.superpixels.nodes, list(each))) for each in members)
    assert best_overlap(pool, survey, mask) > 0.9


def test_flow_proposes_an_object_that_colour_cannot(puppets, survey_of):
    frames, truths = puppets(3, (2, (90, 120, 80), 50, 30, 50, 50, 4))
    survey, mask = survey_of(frames), truths[1] == 2
    by_colour = propose(survey.superpixels, survey.borders, frame_cues(survey)[:1], 1000)
    with_flow = best_overlap(frame_pool(survey, 2000), survey, mask)
    assert with_flow > max(0.7, best_overlap(by_colour, survey, mask) + 0.1)


def test_a_frames_cuts_hold_their_seeds_and_equal_separate_solves(card):
    survey = card[2]
    squares = lay_squares(survey.superpixels, survey.borders, 40)
    problem, seeds = pose(squares, survey.superpixels, survey.borders, frame_cues(survey)[1], 40)
    levels = problem.solve()[1]
    assert not levels[seeds].any()
    assert len(np.unique(levels)) > 5
    for level, value in enumerate(problem.values):
        graph = build_graph(len(levels), problem.edges, problem.capacities)
        alone = min_cut(graph, problem.excess + value * problem.areas)
        assert np.array_equal(levels <= level, alone)
