import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from masktrail.cues.local import NO_VOTES, neighbour_votes, spiral


@given(st.integers(1, 9), st.integers(1, 20), st.integers(1, 12))
def test_votes_equal_brute_force(height, width, radius):
    rng = np.random.default_rng([height, width])
    planes, labelled = (rng.random((n, height, width), np.float32) for n in (4, 4))
    offsets = spiral(radius, 10)
    expected = np.full((2, height, width), NO_VOTES)
    for y, x in np.ndindex(height, width):
        for row, column in offsets + np.array([y, x]):
            if 0 <= row < height and 0 <= column < width:
                *colour, share = labelled[:, row, column]
                likeness = (1 + np.square(planes[:3, y, x] - colour).sum()) ** -2
                expected[:, y, x] += likeness * share, likeness * (1 - share)
    votes = neighbour_votes(planes, labelled, offsets)
    np.testing.assert_allclose(votes, np.log(expected), atol=1e-4)
