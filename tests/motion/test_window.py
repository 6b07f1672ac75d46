import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from masktrail.motion.pyramid import Pyramid
from masktrail.motion.window import Bounds, Window, affine, neighbours, resample

corners = st.floats(-50, 50)


@given(corners, corners, st.floats(0, 90), st.floats(0, 90), st.floats(0.5, 7))
def test_a_covering_window_covers(left, top, width, height, step):
    bounds = Bounds(left, top, left + width, top + height)
    window = Window.covering(bounds, step)
    np.testing.assert_allclose(bounds.clipped(window.bounds), bounds, atol=1e-9)
    assert (window.bounds.size <= bounds.size + 2 * step).all()


@given(st.floats(16, 40), st.floats(0.5, 9))
def test_cells_are_sampled_at_their_centres_on_every_level(left, step):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (256, 1))
    sampled = Pyramid(ramp).sample(Window(left, 20, step, 16, 4))
    np.testing.assert_allclose(sampled[0], left + (np.arange(16) + 0.5) * step - 0.5, atol=2)


def test_motion_leads_from_the_target_to_the_source():
    plane = np.zeros((8, 8), np.float32)
    plane[2, 5] = 1
    window = Window(0, 0, 2, 8, 8)
    moved = resample(plane, window, window, affine(x=4, y=-2), outside=0)
    assert np.argwhere(moved).tolist() == [[3, 3]]


windows = st.builds(
    Window, *[st.integers(-9, 9)] * 2, st.sampled_from([0.5, 1, 2]), *[st.integers(1, 8)] * 2
)


@given(st.lists(windows, max_size=6))
def test_neighbours_are_the_windows_with_a_shared_area(given_windows):
    by_key = dict(enumerate(given_windows))
    for key, near in neighbours(by_key).items():
        own = by_key[key]
        sharing = [k for k, w in by_key.items() if own.bounds.clipped(w.bounds).size.all()]
        assert sorted([key, *near]) == sharing == [k for k in by_key if own.overlaps(by_key[k])]
