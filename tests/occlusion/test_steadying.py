import numpy as np

from masktrail.motion.window import STILL, affine
from masktrail.occlusion.steadying import steady_motions


def card_motion(clip, proposed, *, flat):
    frames, truths = clip
    if flat:
        frames = [np.where((t == 2)[..., None], 100, f) for f, t in zip(*clip, strict=True)]
    return steady_motions({1: STILL, 2: proposed}, frames[1], truths[1], frames[0], truths[0])[2]


def test_a_still_segment_shares_the_motion_of_the_backdrop(puppets):
    clip = puppets(2, (2, (200, 60, 50), 40, 30, 40, 50, 0))
    assert np.array_equal(card_motion(clip, affine(x=0.3), flat=True), STILL)


def test_a_flat_segment_moves_with_its_outline(puppets):
    clip = puppets(2, (2, (200, 60, 50), 40, 30, 40, 50, 3))
    motion = card_motion(clip, affine(x=-1, y=1), flat=True)
    np.testing.assert_allclose(motion @ (63, 55, 1), (60, 55, 1), atol=0.2)


def test_texture_overrules_an_outline_that_stands_still(puppets):
    frames, _ = puppets(2, (2, (200, 60, 50), 0, 0, 176, 120, 3))
    _, window = puppets(2, (2, (200, 60, 50), 40, 30, 40, 50, 0))
    assert np.array_equal(card_motion((frames, window), affine(x=-3), flat=False), affine(x=-3))
