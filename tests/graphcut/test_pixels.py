import itertools

import maxflow
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from masktrail.errors import InputError
from masktrail.graphcut import LabelCosts, WindowCliques, label_pixels
from masktrail.graphcut.pixels import FULL_WEIGHT, WEIGHT_FLOOR

seeded = settings(derandomize=True, deadline=None, max_examples=60)
seeds = st.integers(0, 2**32)
shapes = st.tuples(st.integers(1, 14), st.integers(1, 14))
smoothnesses = st.sampled_from([0.05, 1.0, 5.0])

FORBIDDEN = 1e6
FLAT = np.zeros((2, 3, 3), np.uint8)


def patch(label, costs, top=0, left=0):
    return LabelCosts(label, top, left, np.array(costs, np.float32))


class Energy:
    """The whole image's energy in floating point, with no pixel or label left out."""

    def __init__(self, image, patches, smoothness):
        index = np.arange(image[..., 0].size).reshape(image.shape[:2])
        self.p = np.concatenate([index[:, :-1].ravel(), index[:-1].ravel()])
        self.q = np.concatenate([index[:, 1:].ravel(), index[1:].ravel()])
        colours = image.reshape(-1, 3).astype(float)
        contrast = ((colours[self.p] - colours[self.q]) ** 2).sum(axis=1)
        likeness = np.exp(-contrast / (2 * contrast.mean())) if contrast.any() else 1 + contrast
        self.weights = smoothness * (WEIGHT_FLOOR + (1 - WEIGHT_FLOOR) * likeness)
        costs = np.full((len(patches), *index.shape), FORBIDDEN)
        for label, top, left, values in patches:
            height, width = values.shape
            costs[label, top : top + height, left : left + width] = values.clip(max=FORBIDDEN)
        self.costs = costs.reshape(len(patches), -1)
        self.rounding_per_pixel = 5 * smoothness / FULL_WEIGHT

    def of(self, labels):
        cut = labels[self.p] != labels[self.q]
        return self.costs[labels, np.arange(len(labels))].sum() + self.weights[cut].sum()

    def best_expansion(self, labels, alpha):
        graph = maxflow.GraphFloat()
        nodes = graph.add_nodes(len(labels))
        take, keep = self.costs[alpha].copy(), self.costs[labels, nodes]
        neither = self.weights * (labels[self.p] != labels[self.q])
        only_p = self.weights * (labels[self.q] != alpha)
        only_q = self.weights * (labels[self.p] != alpha)
        np.add.at(take, self.p, only_p - neither)
        np.add.at(keep, self.q, only_p)
        graph.add_grid_tedges(nodes, take, keep)
        graph.add_edges(self.p, self.q, only_p + only_q - neither, np.zeros(len(self.p)))
        graph.maxflow()
        return np.where(graph.get_grid_segments(nodes), alpha, labels)

    def assert_no_worse(self, labels, rival):
        slack = self.rounding_per_pixel * np.count_nonzero(labels != rival)
        assert self.of(labels) <= self.of(rival) + slack


def random_scene(seed, shape, objects):
    rng = np.random.default_rng(seed)
    patches = [LabelCosts(0, 0, 0, np.broadcast_to(np.float32(0.5), shape))]
    for label in range(1, objects + 1):
        top, left = rng.integers(0, np.array(shape) // 3 + 1)
        size = np.array(shape) - (top, left) - rng.integers(0, np.array(shape) // 3 + 1)
        costs = rng.normal(0, 4, size)
        costs[rng.random(size) < 0.1] = np.inf
        patches.append(patch(label, costs, top, left))
    return rng.integers(0, 256, (*shape, 3), np.uint8), patches


@seeded
@given(seeds, shapes, smoothnesses)
def test_two_labels_match_a_cut_of_the_whole_image(seed, shape, smoothness):
    image, patches = random_scene(seed, shape, 1)
    energy = Energy(image, patches, smoothness)
    labels = label_pixels(image, patches, smoothness).ravel()
    energy.assert_no_worse(labels, energy.best_expansion(np.zeros_like(labels), 1))


@seeded
@given(seeds, shapes, smoothnesses, st.integers(2, 5))
def test_no_expansion_over_the_whole_image_improves_the_labels(seed, shape, smoothness, objects):
    image, patches = random_scene(seed, shape, objects)
    energy = Energy(image, patches, smoothness)
    labels = label_pixels(image, patches, smoothness).ravel()
    for alpha in range(objects + 1):
        energy.assert_no_worse(labels, energy.best_expansion(labels, alpha))


@pytest.mark.parametrize(("floor", "expected"), [(0.1, [7, 7, 7, 3, 3]), (1, [7, 3, 3, 3, 3])])
def test_the_boundary_follows_contrast_unless_the_floor_hides_it(floor, expected):
    image = np.zeros((1, 5, 3), np.uint8)
    image[:, 3:] = 200
    costs = [patch(7, [[0.1] * 4]), patch(3, [[0] * 4], left=1)]
    assert label_pixels(image, costs, 1, floor=floor).tolist() == [expected]


def test_pixels_without_a_label_get_minus_one():
    costs = [patch(4, [[0, np.inf]], top=1, left=1), patch(5, [[1]], top=1, left=1)]
    assert label_pixels(FLAT, costs, 1).tolist() == [[-1, -1, -1], [-1, 4, -1]]
    assert (label_pixels(FLAT, [], 1) == -1).all()


def test_an_empty_patch_allows_its_label_nowhere():
    costs = [patch(0, np.ones((2, 3))), patch(1, np.zeros((2, 3))), patch(2, np.empty((0, 3)))]
    assert (label_pixels(FLAT, [*costs, patch(3, np.empty((2, 0)))], 1) == 1).all()


def test_without_smoothness_the_first_cheapest_label_wins():
    costs = [patch(9, [[0, 1, -2]] * 2), patch(2, [[0, 0, -1]] * 2)]
    assert label_pixels(FLAT, costs, 0).tolist() == [[9, 2, 9]] * 2


def test_views_give_the_same_labels_as_copies():
    image, patches = random_scene(0, (20, 30), 3)
    patches[0] = LabelCosts(0, 0, 0, np.broadcast_to(np.linspace(-2, 2, 30, dtype="f4"), (20, 30)))
    copies = [each._replace(costs=each.costs.copy()) for each in patches]
    patches[1] = patches[1]._replace(costs=np.asfortranarray(patches[1].costs))
    crop = np.pad(image, ((1, 1), (1, 1), (0, 0)))[1:-1, 1:-1]
    assert np.array_equal(label_pixels(crop, patches, 1), label_pixels(image, copies, 1))


def test_hundreds_of_local_labels_keep_their_tiles():
    costs = np.pad(np.zeros((4, 4)), 1, constant_values=0.5)
    patches = [patch(n, costs, 4 * (n // 20), 4 * (n % 20)) for n in range(400)]
    labels = label_pixels(np.zeros((82, 82, 3), np.uint8), patches, 0.2)
    assert np.array_equal(labels[2::4, 2::4], np.arange(400).reshape(20, 20))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image": FLAT[..., 0]}, r"shape \(2, 3\)"),
        ({"image": FLAT.astype(float)}, "float64"),
        ({"smoothness": -1}, "smoothness"),
        ({"smoothness": np.nan}, "smoothness"),
        ({"floor": 2}, "floor"),
        ({"costs": [patch(1, [[0]], top=2)]}, "leave the image"),
        ({"costs": [patch(1, [[0]], left=-1)]}, "leave the image"),
        ({"costs": [patch(1, [[0] * 4])]}, r"\(1, 4\)"),
        ({"costs": [patch(1, [0])]}, r"shape \(1,\)"),
        ({"costs": [LabelCosts(1, 0, 0, np.zeros((1, 1)))]}, "float64"),
        ({"costs": [patch(-1, [[0]])]}, "out of range"),
        ({"costs": [patch(1, [[0]])] * 2}, "two patches"),
        ({"costs": [patch(1, [[0, np.nan]])]}, "NaN"),
        ({"costs": [patch(1, [[-np.inf]])]}, "-inf"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        label_pixels(**{"image": FLAT, "costs": [], "smoothness": 1} | change)


def window_energies(image, labellings, cliques):
    """Equations 3.12 and 3.13 as printed, for a stack of labellings."""
    side, stride, size = cliques.side, cliques.stride, cliques.side**2
    colours = sliding_window_view(image, (side, side), (0, 1))[::stride, ::stride]
    quality = np.exp(-cliques.variance_weight * np.linalg.norm(colours.var((3, 4)), axis=-1))
    most = size**cliques.size_exponent * (cliques.base_cost + cliques.quality_cost * quality)
    windows = sliding_window_view(labellings, (side, side), (1, 2))[:, ::stride, ::stride]
    dissenters = np.min([(windows != label).sum((3, 4)) for label in range(4)], axis=0)
    return (most * np.minimum(dissenters / (cliques.truncation * size), 1)).sum((1, 2))


@seeded
@given(seeds, st.integers(2, 3), st.integers(1, 2), st.sampled_from([0.1, 0.3, 0.5]), st.booleans())
def test_no_expansion_improves_on_the_energy_with_windows(seed, side, stride, truncation, smooth):
    rng = np.random.default_rng(seed)
    shape, cliques = (3, 4), WindowCliques(side, stride, truncation, variance_weight=0.02)
    image = rng.integers(0, 20, (*shape, 3), np.uint8)
    costs = rng.normal(0, 1, (3, *shape)) * rng.choice([1, 1, 3, 100], shape)
    costs[1:][rng.random((2, *shape)) < 0.15] = np.inf
    patches = [patch(label, costs[label]) for label in (2, 0, 1)]
    energy = Energy(image, patches, 0.3 * smooth)

    labels = label_pixels(image, patches, 0.3 * smooth, cliques=cliques).ravel()

    moved = np.array(list(itertools.product([False, True], repeat=labels.size)))
    rivals = np.concatenate([np.where(moved, alpha, labels) for alpha in range(3)])
    totals = energy.costs[rivals, np.arange(labels.size)].sum(1)
    totals += (rivals[:, energy.p] != rivals[:, energy.q]) @ energy.weights
    totals += window_energies(image, rivals.reshape(-1, *shape), cliques)
    assert totals[0] <= totals.min() + 0.02


def test_windows_remove_a_speck_but_never_give_a_forbidden_label():
    speck = np.full((9, 9), np.inf)
    speck[4, 4] = speck[0, 0] = -3
    ground = np.zeros((9, 9))
    ground[0, 0] = ground[8, 8] = np.inf
    image, patches = np.zeros((9, 9, 3), np.uint8), [patch(5, ground), patch(7, speck)]
    expected = np.full((9, 9), 5)
    expected[0, 0], expected[8, 8] = 7, -1
    assert label_pixels(image, patches, 0.1)[4, 4] == 7
    assert np.array_equal(label_pixels(image, patches, 0.1, cliques=WindowCliques()), expected)
    assert label_pixels(image, patches, 0.1, cliques=WindowCliques(side=10))[4, 4] == 7
