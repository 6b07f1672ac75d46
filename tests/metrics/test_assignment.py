import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linear_sum_assignment

from masktrail.metrics.assignment import best_assignment


def test_the_largest_gain_is_passed_over_for_a_larger_total():
    assert sorted(best_assignment(np.array([[5.0, 4.0], [4.0, 0.0]]))) == [(0, 1), (1, 0)]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    arrays(
        np.float64,
        st.tuples(st.integers(0, 7), st.integers(0, 7)),
        elements=st.integers(0, 20).map(lambda value: value / 7),
        fill=st.nothing(),
    )
)
def test_total_equals_scipys(gains):
    pairs = best_assignment(gains)

    assert len({row for row, _ in pairs}) == len({col for _, col in pairs}) == min(gains.shape)
    best = gains[linear_sum_assignment(gains, maximize=True)].sum()
    assert sum(gains[pair] for pair in pairs) == pytest.approx(best)
