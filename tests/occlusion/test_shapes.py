from itertools import pairwise

import numpy as np

from masktrail.motion.window import STILL, affine
from masktrail.occlusion.shapes import LONGEST_ABSENCE, advance_shapes, start_shapes

SIZE = (60, 100)


def disc(x, y=30, radius=12):
    rows, columns = np.indices(SIZE) + 0.5
    return np.hypot(columns - x, rows - y) <= radius


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


def behind_a_wall(x):
    labels = disc(x).astype(np.uint8)
    labels[:, 50:80] = 2
    return labels


def pass_behind_the_wall(places):
    shapes = start_shapes(behind_a_wall(places[0]))
    for before, now in pairwise(places):
        labels = behind_a_wall(now)
        motions = {0: STILL, 2: STILL} | ({1: affine(x=before - now)} if 1 in labels else {})
        shapes = advance_shapes(shapes, labels, motions)
    return shapes


def test_a_first_shape_is_the_label_and_unlabelled_pixels_have_none():
    labels = behind_a_wall(45)
    labels[0] = 255
    shapes = start_shapes(labels)
    assert set(shapes) == {0, 1, 2}
    assert all(np.array_equal(s.mask(SIZE), labels == k) for k, s in shapes.items())


def test_a_shape_keeps_what_goes_out_of_sight_until_it_comes_out_again():
    for end in (52, 65, 85):
        places = np.arange(25, end, 0.7)
        assert iou(pass_behind_the_wall(places)[1].mask(SIZE), disc(places[-1])) > 0.93


def test_a_shape_gains_what_comes_into_sight():
    places = np.concatenate([np.arange(55, 30, -1.5), np.arange(30, 55, 1.5)])
    assert iou(pass_behind_the_wall(places)[1].mask(SIZE), disc(places[-1])) > 0.93


def test_errors_of_motion_do_not_gather_over_hundreds_of_frames():
    rng = np.random.default_rng(0)
    labels = disc(50).astype(np.uint8)
    shapes = start_shapes(labels)
    for _ in range(600):
        x, y = rng.normal(0.03, 0.05, 2)
        shapes = advance_shapes(shapes, labels, {0: STILL, 1: affine(1.0005, x, y)})
    assert iou(shapes[1].mask(SIZE), disc(50)) > 0.85


def test_the_canvas_stays_near_the_frame_during_a_long_pan_and_zoom():
    labels = np.zeros(SIZE, np.uint8)
    shapes = start_shapes(labels)
    for _ in range(300):
        shapes = advance_shapes(shapes, labels, {0: affine(1.01, x=5)})
        assert shapes[0].votes.size < 5 * labels.size
    assert shapes[0].mask(SIZE)[1:-1, 1:-1].all()


def test_a_segment_that_returns_elsewhere_starts_anew_and_one_that_never_does_is_dropped():
    empty = np.zeros(SIZE, np.uint8)
    shapes = advance_shapes(start_shapes(disc(20).astype(np.uint8)), empty, {})
    returned = advance_shapes(shapes, disc(80).astype(np.uint8), {})
    assert np.array_equal(returned[1].mask(SIZE), disc(80))
    for _ in range(LONGEST_ABSENCE):
        shapes = advance_shapes(shapes, empty, {})
    assert set(shapes) == {0}
