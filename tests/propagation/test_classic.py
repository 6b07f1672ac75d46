"""The thesis's presets, against scenes with known truth."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import masktrail
from masktrail.metrics.region import region_similarity

RED, BLUE = (200, 60, 50), (60, 80, 200)
CARD = (2, RED, 20, 30, 30, 30, 3)


def labels_of(frames, keyframes, preset="classic", **options):
    return [r.labels for r in masktrail.propagate(frames, keyframes, preset, **options)]


def matches(masks, truths, label):
    return [region_similarity(m == label, t == label) for m, t in zip(masks, truths, strict=True)]


@pytest.mark.parametrize("backdrop", [0, 1])
def test_three_identical_balls_keep_their_ids_only_under_the_constraint(backdrop):
    frames, truths = [], []
    for index in range(10):
        truth = np.full((120, 176), backdrop, np.uint8)
        for label, x, y, speed in ((2, 25, 25, 3), (3, 150, 60, -3), (4, 60, 95, 2)):
            cv2.circle(truth, (x + speed * index, y), 12, label, -1)
        grain = np.random.default_rng(index).normal(0, 3, (120, 176, 3))
        frames.append((np.where(truth[..., None] > 1, RED, BLUE) + grain).astype(np.uint8))
        truths.append(truth)
    classic, plain = (labels_of(frames, {0: truths[0]}, preset) for preset in ("classic", "plain"))
    assert min(min(matches(classic, truths, label)) for label in (2, 3, 4)) > 0.9
    assert region_similarity(plain[-1] > 1, truths[-1] > 1) > 0.9
    assert min(matches(plain, truths, label)[-1] for label in (2, 3, 4)) < 0.5


@pytest.mark.parametrize(("d_max", "held"), [(10, False), (60, True)])
def test_d_max_bounds_a_step_and_grows_with_the_frame(puppets, d_max, held):
    clip = puppets(2, (2, RED, 20, 30, 30, 30, 20))
    classic = masktrail.preset_settings("classic")
    settings = replace(classic, new_objects=False, energy=replace(classic.energy, d_max=d_max))
    for zoom in (1, 4):
        frames, truths = ([each.repeat(zoom, 0).repeat(zoom, 1) for each in part] for part in clip)
        assert (matches(labels_of(frames, {0: truths[0]}, settings), truths, 2)[1] > 0.9) == held


@pytest.mark.parametrize("preset", ["classic", "plain"])
def test_keyframes_anywhere_come_back_as_given_and_spread_both_ways(puppets, preset):
    frames, truths = puppets(12, CARD)
    results = list(masktrail.propagate(frames, {3: truths[3], 8: truths[8]}, preset))
    assert min(matches([result.labels for result in results], truths, 2)) > 0.9
    for index in (3, 8):
        np.testing.assert_array_equal(results[index].labels, truths[index])
        assert results[index].confidence == 1 > results[index + 3].confidence


@pytest.mark.parametrize("preset", ["classic", "plain"])
def test_absent_erases_an_object(puppets, preset):
    frames, truths = puppets(12, CARD)
    masks = labels_of(frames, {0: truths[0] * (truths[0] == 2)}, preset, absent={6: [2]})
    assert matches(masks, truths, 2)[1] > 0.9
    assert not np.any(masks[5:])


def test_an_object_does_not_cross_a_cut_but_is_found_after_one(puppets, demo_clip):
    frames, truths = puppets(4, CARD)
    other = [cv2.resize(frame, (176, 120))[..., [1, 1, 2]] for frame in demo_clip[0][:3]]
    chosen = {0: truths[0] * (truths[0] == 2)}
    results = list(masktrail.propagate([*frames[:2], *other, *frames[2:]], chosen, "classic"))
    assert [result.index for result in results if result.cut] == [2, 5]
    assert not any(result.labels.any() for result in results[2:5])
    assert region_similarity(results[-1].labels == 2, truths[-1] == 2) > 0.9


def test_the_tracker_and_any_number_of_threads_agree(puppets):
    frames, truths = puppets(8, CARD, (9, BLUE, -26, 80, 26, 26, 4))
    usual = cv2.getNumThreads()
    cv2.setNumThreads(5)
    expected = labels_of(frames, {0: truths[0]})
    cv2.setNumThreads(1)
    tracker = masktrail.Tracker(frames[0], truths[0], "classic")
    live = [tracker.step(frame).labels for frame in frames[1:]]
    cv2.setNumThreads(usual)
    assert expected[-1].max() == 3
    np.testing.assert_array_equal(live, expected[1:])


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (700, 3), (17, 23)])
@pytest.mark.parametrize("fill", [0, 1])
def test_odd_frames_and_one_pixel_objects_work(shape, fill):
    frames = np.random.default_rng(0).integers(256, size=(3, *shape, 3), dtype=np.uint8)
    mask = np.full(shape, fill, np.uint8)
    mask[-1, -1] = 2
    masks = labels_of(list(frames), {1: mask})
    assert [each.shape for each in masks] == [shape] * 3
    np.testing.assert_array_equal(masks[1], mask)
