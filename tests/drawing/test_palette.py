import numpy as np

from masktrail.drawing import PALETTE, label_colours


def test_the_palette_is_pascal_voc():
    assert PALETTE[[0, 1, 2, 8, 255]].tolist() == [
        [0, 0, 0],
        [128, 0, 0],
        [0, 128, 0],
        [64, 0, 0],
        [224, 224, 192],
    ]


def test_no_object_is_black():
    assert label_colours(np.arange(1, 5000, dtype=np.uint16)).any(axis=1).all()
