import numpy as np
import pytest

from masktrail.occlusion.boundaries import find_boundaries, lasting_owners
from masktrail.occlusion.evidence import Pair
from masktrail.occlusion.settings import OcclusionSettings

LABELS = np.repeat(np.uint8([[0, 0, 1, 1, 2, 2]]), 4, axis=0)


def test_a_boundary_lies_on_its_owners_side_and_only_between_ordered_segments():
    owners = lasting_owners([find_boundaries(LABELS, [Pair(0, 1)])], 0, LABELS, OcclusionSettings())
    assert owners.tolist() == [[255, 0, 255, 255, 255, 255]] * 4


@pytest.mark.parametrize(("duration", "owner"), [(2, 255), (4, 255), (5, 2)])
def test_a_boundary_that_does_not_last_a_block_is_removed(duration, owner):
    orders = [[Pair(0, 1), *[Pair(2, 1)] * (3 <= t < 3 + duration)] for t in range(9)]
    boundaries = [find_boundaries(LABELS, order) for order in orders]
    owners = lasting_owners(boundaries, 4, LABELS, OcclusionSettings())
    assert owners.tolist() == [[255, 0, 255, 255, owner, 255]] * 4
