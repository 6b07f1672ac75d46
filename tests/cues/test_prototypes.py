import numpy as np

from masktrail.cues.prototypes import Prototypes, describe


def test_distances_are_those_to_the_nearest_centre():
    rng = np.random.default_rng(0)
    described = describe(rng.integers(0, 256, (20, 30, 3), np.uint8))
    prototypes = Prototypes.learn(described[:10].reshape(300, -1))
    each = np.linalg.norm(described[:, :, None] - prototypes.centres, axis=-1)
    assert np.allclose(prototypes.distances(described), each.min(-1), atol=1e-4)


def test_rough_and_smooth_of_one_colour_are_told_apart():
    lab = np.full((40, 120, 3), 128, np.uint8)
    lab[:, 60:, 0] += np.random.default_rng(0).choice(np.uint8([226, 30]), (40, 60))
    described = describe(lab)
    smooth, rough = (
        Prototypes.learn(seen.reshape(800, -1)).distances(described)
        for seen in (described[:, :20], described[:, 100:])
    )
    assert (smooth < rough)[:, 20:50].all()
    assert (rough < smooth)[:, 70:100].all()
