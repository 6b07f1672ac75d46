"""Frames and masks of awkward shapes through every method. With bounds checking on, they show that
no input takes a kernel outside its arrays."""

from contextlib import suppress

import numpy as np
import pytest

import masktrail

SIZES = [(1, 1), (2, 3), (1, 70), (70, 1), (5, 300), (33, 31)]


def masks_of(size, rng):
    corner, everything = np.zeros(size, np.uint8), np.ones(size, np.uint8)
    corner[-1, -1] = 1
    noise = rng.choice(np.uint16([0, 1, 300, 65535]), size)
    return corner, everything, noise, rng.integers(1, 4, size).astype(np.uint8)


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize("method", ["fast", "classic", "cosegment"])
def test_any_shape_gives_its_keyframe_back_and_masks_of_its_size(size, method):
    rng = np.random.default_rng(0)
    frames = [rng.integers(0, top, (*size, 3), np.uint8) for top in (256, 256, 1)]
    for mask in masks_of(size, rng):
        given = {1: masktrail.Keyframe(mask)}
        if not given[1].ids:
            continue
        if method == "cosegment":
            results = list(masktrail.cosegment(frames, given))
        else:
            results = list(masktrail.propagate(frames, given, method))
        assert [result.labels.shape for result in results] == [size] * 3
        objects = np.isin(mask, list(given[1].ids))
        assert np.array_equal(results[1].labels[objects], mask[objects])


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_any_box_gives_a_mask_or_a_clear_error(size):
    frames = np.random.default_rng(0).integers(0, 256, (2, *size, 3), np.uint8)
    height, width = size
    for box in [(0, 0, 1, 1), (0, 0, width, height), (-9, -9, 999, 999), (width - 1, 0, 999, 1)]:
        with suppress(masktrail.InputError):
            results = masktrail.propagate(frames, prompts={0: [masktrail.Box(*box)]})
            assert next(results).labels.any()
