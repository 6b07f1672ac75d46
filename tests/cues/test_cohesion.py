import numpy as np

from masktrail.cues.cohesion import strays


def test_only_small_distant_pieces_stray():
    weights = np.full((60, 120), -3, np.float32)
    body, close, twin, far = (
        np.s_[5:25, 5:25],
        np.s_[5:9, 29:33],
        np.s_[35:55, 5:25],
        np.s_[5:9, 90:94],
    )
    for piece in (body, close, twin, far):
        weights[piece] = 3
    found = strays(weights)
    assert found[far].all()
    assert not found[:, :60].any()
