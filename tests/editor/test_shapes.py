import numpy as np
import pytest
from skimage.measure import grid_points_in_poly

from masktrail.editor.shapes import polygon_mask, stroke_mask


@pytest.mark.parametrize("seed", range(20))
def test_a_polygon_holds_the_pixels_whose_centres_are_inside(seed):
    corners = np.random.default_rng(seed).uniform(-20, 70, (3 + seed, 2))
    expected = grid_points_in_poly((40, 50), corners[:, ::-1] - 0.5)
    np.testing.assert_array_equal(polygon_mask((40, 50), corners.tolist()), expected)


def test_a_polygon_along_pixel_edges_is_exact():
    expected = np.pad(np.ones((3, 4), bool), 2)
    np.testing.assert_array_equal(polygon_mask((7, 8), [(2, 2), (6, 2), (6, 5), (2, 5)]), expected)


@pytest.mark.parametrize("place", [(3.02, 5.98), (3.5, 5.5), (3.98, 5.02)])
def test_the_finest_brush_paints_the_pixel_under_it(place):
    assert np.argwhere(stroke_mask((9, 9), [place], 1)).tolist() == [[5, 3]]


@pytest.mark.parametrize("width", [2, 3, 6, 11, 24])
@pytest.mark.parametrize("end", [(20.3, 30.6), (70.2, 30.6), (55.9, 41.2), (500, -90)])
def test_a_brush_covers_the_circle_that_the_page_shows(width, end):
    start = np.array([20.3, 30.6])
    centres, way = np.indices((60, 90))[::-1].transpose(1, 2, 0) + 0.5 - start, end - start
    along = (centres @ way / max(way @ way, 1)).clip(0, 1)
    beyond = np.linalg.norm(centres - along[..., None] * way, axis=-1) - width / 2
    covered = stroke_mask((60, 90), [tuple(start), end], width)
    assert covered[beyond < -0.01].all()
    assert not covered[beyond > 0.01].any()
