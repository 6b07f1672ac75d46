"""Gaussian mixtures of colour (the thesis's equation 3.8)."""

from typing import NamedTuple

import numpy as np

from masktrail.arrays import Doubles

COMPONENTS = 6
ROUNDS = 8
LEAST_VARIANCE = np.diag([60.0, 6.0, 6.0])
"""Added to each covariance: light changes L from frame to frame far more than a and b."""


class Mixture(NamedTuple):
    """`weights (K,)`, `means (K, 3)` and `covariances (K, 3, 3)` in 8-bit Lab."""

    weights: Doubles
    means: Doubles
    covariances: Doubles

    def component_densities(self, colours: Doubles) -> Doubles:
        """`(K, N)`: each component's weighted density at each colour."""
        offsets = colours - self.means[:, None]
        distances = (offsets @ np.linalg.inv(self.covariances) * offsets).sum(-1)
        scales = self.weights / np.sqrt(np.linalg.det(2 * np.pi * self.covariances))
        return np.asarray(scales[:, None] * np.exp(-distances / 2))

    def density(self, colours: Doubles) -> Doubles:
        return np.asarray(self.component_densities(colours).sum(0))


def fit_mixture(colours: Doubles) -> Mixture:
    """Fit `(N, 3)` colours by expectation maximisation, from a start that needs no random seed."""
    mixture = _maximise(colours, _split_widest(colours))
    for _ in range(ROUNDS):
        densities = mixture.component_densities(colours) + 1e-300
        mixture = _maximise(colours, densities / densities.sum(0))
    return mixture


def _split_widest(colours: Doubles) -> Doubles:
    """Memberships from halving the most scattered group along its main axis, again and again."""
    groups = np.zeros(len(colours), int)
    for new in range(1, COMPONENTS):
        memberships = (groups == np.arange(new)[:, None]).astype(float)
        mixture = _maximise(colours, memberships)
        spreads, axes = np.linalg.eigh(mixture.covariances - LEAST_VARIANCE)
        widest = np.argmax(spreads[:, -1] * np.sqrt(mixture.weights))
        beyond = (colours - mixture.means[widest]) @ axes[widest, :, -1] > 0
        groups[beyond & (groups == widest)] = new
    return np.asarray(groups == np.arange(COMPONENTS)[:, None], float)


def _maximise(colours: Doubles, memberships: Doubles) -> Mixture:
    sizes = memberships.sum(1) + 1e-9
    shares = memberships / sizes[:, None]
    means = shares @ colours
    offsets = colours - means[:, None]
    covariances = (offsets * shares[..., None]).transpose(0, 2, 1) @ offsets + LEAST_VARIANCE
    return Mixture(sizes / sizes.sum(), means, covariances)
