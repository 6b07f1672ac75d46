import numpy as np

from masktrail.cues.mixture import LEAST_VARIANCE, fit_mixture


def test_the_fit_finds_the_modes_and_their_weights():
    rng = np.random.default_rng(0)
    modes = np.array([[50.0, 110, 140], [200, 160, 100]])
    colours = np.concatenate(
        [rng.normal(m, 2, (n, 3)) for m, n in zip(modes, (750, 250), strict=True)]
    )
    mixture = fit_mixture(colours)
    near = np.linalg.norm(mixture.means[:, None] - modes, axis=-1) < 8
    np.testing.assert_allclose(mixture.weights @ near, (0.75, 0.25), atol=0.01)


def test_one_colour_gives_the_narrowest_gaussian():
    colour = np.array([[90.0, 128, 128]])
    peak = np.linalg.det(2 * np.pi * LEAST_VARIANCE) ** -0.5
    np.testing.assert_allclose(fit_mixture(colour.repeat(5, 0)).density(colour), peak, rtol=1e-3)
