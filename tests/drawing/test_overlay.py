import numpy as np
import pytest

from masktrail.drawing import overlay
from masktrail.errors import InputError


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_objects_are_tinted_and_outlined_and_the_rest_is_untouched(dtype):
    frame = np.full((9, 9, 3), 100, np.uint8)
    labels = np.zeros((9, 9), dtype)
    labels[2:7, 2:7] = 1
    labels[0] = np.iinfo(dtype).max
    drawn = overlay(frame, labels)
    assert drawn[2, 4].tolist() == [255, 0, 0]
    assert drawn[4, 4].tolist() == [162, 60, 60]
    assert (drawn[labels != 1] == 100).all()
    assert (frame == 100).all()


def test_labels_of_another_size_are_refused():
    with pytest.raises(InputError, match="do not fit"):
        overlay(np.zeros((4, 4, 3), np.uint8), np.zeros((4, 5), np.uint8))
