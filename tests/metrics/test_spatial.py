import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import rand_score

from masktrail.metrics import ScoreSettings, score_masks


def one_frame(predicted, *truths, **options):
    masks = [np.array(mask, np.uint8, ndmin=2) for mask in (predicted, *truths)]
    return score_masks([masks], ScoreSettings(**options))


def blotches(rng, ids):
    return rng.choice(np.uint8(ids), (4, 5)).repeat(rng.integers(1, 4, 5), axis=1)[:, :5]


def as_printed(predicted, truth, w):
    """Equations 6.1 to 6.6, pixel by pixel."""
    predicted, truth = predicted[truth != 255], truth[truth != 255]
    segments = [predicted == label for label in np.unique(predicted) if label != 255]
    spatial, sizes = 0, []
    for label in np.unique(truth):
        whole = truth == label
        if parts := [part for part in segments if np.bincount(truth[part]).argmax() == label]:
            joined, g = np.any(parts, axis=0), whole.sum()
            missed, added, e = (whole & ~joined).sum(), (joined & ~whole).sum(), joined.sum()
            spatial += e * (1 - (w * missed / g + (1 - w) * added / e)) / truth.size
            penalties = [p.sum() / e * abs(g - p.sum()) / (g + p.sum()) for p in parts]
            sizes.append(1 if len(parts) == 1 else 1 - np.mean(penalties))
    return spatial, np.mean(sizes)


@given(st.integers(0, 2**32), st.sampled_from([0, 0.3, 0.5, 1]))
def test_spatial_and_size_consistency_are_the_printed_equations(seed, w):
    rng = np.random.default_rng(seed)
    predicted, truth = blotches(rng, [0, 1, 2, 3, 9, 255]), blotches(rng, [0, 0, 1, 2, 255])
    scores = one_frame(predicted, truth, miss_weight=w)
    found = (scores.spatial_consistency, scores.size_consistency)
    assert found == pytest.approx(as_printed(predicted, truth, w))


def test_an_object_in_parts_keeps_its_spatial_score_and_loses_size():
    scores = one_frame([5, 5, 6, 6, 7, 7], [1, 1, 1, 1, 2, 2])
    assert scores.spatial_consistency == 1
    assert scores.objects[1].size_consistency == pytest.approx(1 - (4 - 2) / (4 + 2) / 2)
    assert scores.size_consistency == pytest.approx((5 / 6 + 1) / 2)


def test_an_object_with_no_segment_scores_0_with_no_weight():
    scores = one_frame([0, 0, 0, 0], [0, 0, 0, 1])
    assert (scores.objects[1].spatial_consistency, scores.objects[1].size_consistency) == (0, None)
    assert (scores.spatial_consistency, scores.j) == (1 - 0.5 / 4, 0)


def test_a_wholly_unlabelled_mask_has_no_segments():
    scores = one_frame([255, 255], [0, 1])
    assert (scores.spatial_consistency, scores.size_consistency, scores.pixel_accuracy) == (0, 0, 0)


@given(st.integers(0, 2**32))
def test_the_rand_index_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    predicted, truth = blotches(rng, [0, 1, 2, 3]), blotches(rng, [0, 0, 1, 7, 255])
    expected = rand_score(truth[truth != 255], predicted[truth != 255])
    assert one_frame(predicted, truth).rand_index == pytest.approx(expected)


def test_several_truths_vote_on_each_pair_of_pixels():
    rng = np.random.default_rng(0)
    masks = [blotches(rng, [0, 1, 2]) for _ in range(4)]
    together, *votes = (np.equal.outer(m.ravel(), m.ravel())[np.triu_indices(20, 1)] for m in masks)
    chance = np.mean(votes, axis=0)
    scores = one_frame(*masks)
    assert scores.rand_index == pytest.approx(np.where(together, chance, 1 - chance).mean())
    assert scores.j == one_frame(*masks[:2]).j
