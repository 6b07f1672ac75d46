import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from masktrail.motion.search import MISMATCH, Template, match_costs


@given(st.integers(0, 10_000))
def test_costs_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    lab = rng.integers(100, 125, (14, 17, 3), dtype=np.uint8)
    cell_costs = rng.random((14, 17), np.float32)
    template = Template.sampled(lab[4:9, 3:9], rng.random((5, 6)) < 0.6)
    expected = np.empty((10, 12))
    for y, x in np.ndindex(expected.shape):
        cells = (template.rows + y, template.columns + x)
        difference = np.abs(lab[cells] - template.colours) @ (1, 2, 2) / MISMATCH
        expected[y, x] = np.mean(np.minimum(difference, 1) + cell_costs[cells])
    np.testing.assert_allclose(match_costs(template, lab, cell_costs, (10, 12)), expected, 1e-5)


def test_a_search_past_the_picture_is_refused():
    lab = np.zeros((6, 6, 3), np.uint8)
    template = Template.sampled(lab[:3, :3], np.ones((3, 3), bool))
    with pytest.raises(ValueError, match="search"):
        match_costs(template, lab, np.zeros((6, 6), np.float32), (5, 4))
