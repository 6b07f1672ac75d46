import numpy as np
from scipy.spatial.distance import cdist

from masktrail.cues.appearance import colour_costs, mixture_of
from masktrail.cues.colour import LEAST_DENSITY

RNG = np.random.default_rng(0)
EVERYWHERE = np.ones((30, 40), bool)
MIXTURE = mixture_of(RNG.normal(128, (25, 8, 4), (30, 40, 3)).astype(np.uint8), EVERYWHERE)
LAB = RNG.normal(128, 15, (30, 40, 3)).astype(np.uint8)


def test_costs_are_the_negative_log_density_where_asked():
    asked = LAB[..., 0] > 120
    costs = colour_costs(MIXTURE, LAB, asked)
    expected = -np.log(MIXTURE.density(LAB[asked].astype(float)) + LEAST_DENSITY)
    np.testing.assert_allclose(costs[asked], expected, atol=1e-3)
    assert np.isinf(costs[~asked]).all()


def test_the_gate_is_the_mahalanobis_distance_to_the_nearest_mode():
    distances = [
        cdist(LAB.reshape(-1, 3), [mean], "mahalanobis", VI=np.linalg.inv(covariance))
        for _, mean, covariance in zip(*MIXTURE, strict=True)
    ]
    within = np.min(distances, axis=0).reshape(30, 40) <= 3
    assert 0.1 < within.mean() < 0.9
    np.testing.assert_array_equal(np.isfinite(colour_costs(MIXTURE, LAB, EVERYWHERE, 3)), within)
