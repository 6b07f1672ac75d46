import numpy as np
import pytest

from masktrail.motion.flow import affine_flow, dense_flow, fit_affine, warp
from masktrail.motion.window import Window


@pytest.mark.parametrize("fine", [False, True])
def test_flow_brings_the_earlier_picture_into_register(demo_clip, fine):
    picture = demo_clip[0][0]
    now, before = picture[100:228, 80:240].copy(), picture[103:231, 76:236].copy()
    flow = dense_flow(now, before, fine=fine)
    np.testing.assert_allclose(np.median(flow, (0, 1)), (4, -3), atol=0.3)
    assert np.median(np.abs(warp(before, flow).astype(int) - now)) <= 2


def test_the_affine_fit_ignores_a_moving_object():
    window = Window(10, 20, 2, 120, 90)
    motion = np.array([[1.01, 0.015, 5], [-0.01, 0.99, -3], [0, 0, 1]])
    flow = affine_flow(motion, window)
    outliers = flow.copy()
    outliers[20:70, 30:90] += 7
    assert np.abs(affine_flow(fit_affine(outliers, window), window) - flow).max() < 0.1
