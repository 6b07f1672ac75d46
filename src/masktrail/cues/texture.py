"""Textons (the thesis's 3.4.1.2): clusters of the responses of Winn et al.'s 17 filters."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Floats, Image
from masktrail.cues.view import View

CLUSTERS, SAMPLES, ROUNDS = 48, 3000, 8
MERGE_DISTANCE = 1.5
"""Clusters nearer than this, by equation 3.9, are one texton."""

FLOOR = 0.002
"""Added to each texton's probability, so that one never seen is not impossible."""


def filter_responses(lab: Image) -> Floats:
    """`(H, W, 17)`: Gaussians of L, a and b; then Laplacians and x and y derivatives of L."""
    picture = lab.astype(np.float32)
    blurred = {sigma: cv2.GaussianBlur(picture, (0, 0), sigma) for sigma in (1, 2, 4)}
    lightness = {sigma: cv2.extractChannel(image, 0) for sigma, image in blurred.items()}
    lightness[8] = cv2.GaussianBlur(picture[..., 0], (0, 0), 8)
    laplacians = [cv2.Laplacian(image, -1, scale=s**2) for s, image in lightness.items()]
    slopes = [
        cv2.Sobel(lightness[sigma], -1, dx, 1 - dx, ksize=1, scale=sigma / 2)
        for dx in (1, 0)
        for sigma in (2, 4)
    ]
    return np.asarray(cv2.merge([*blurred.values(), *laplacians, *slopes]), np.float32)


@dataclass(frozen=True)
class TextureCue:
    """Cluster centres in units of `spread`, and the log-odds of the texton that each is part of."""

    spread: Floats
    centres: Floats
    log_odds: Floats

    @classmethod
    def learn(cls, key: View) -> "TextureCue":
        responses = filter_responses(key.lab).reshape(-1, 17)
        spread = responses.std(0) + 1
        responses /= spread
        sample = responses[:: len(responses) // SAMPLES + 1]
        centres = _k_means(sample)
        texton_of = merge_similar(sample, _nearest(sample, centres), len(centres))
        textons = texton_of[_nearest(responses, centres)]
        inside, outside = (
            np.bincount(textons, weights, len(centres)) / (weights.sum() + 1) + FLOOR
            for weights in (key.share.ravel(), 1 - key.share.ravel())
        )
        return cls(spread, centres, np.log(inside / outside)[texton_of].astype(np.float32))

    def odds(self, lab: Image) -> Floats:
        return self.log_odds.take(_nearest(filter_responses(lab) / self.spread, self.centres))


def merge_similar(points: Floats, clusters: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """For each cluster, the first one within `MERGE_DISTANCE` that stands for a texton."""
    members = [points[clusters == cluster] for cluster in range(count)]
    usable = [cluster for cluster in range(count) if len(members[cluster]) > 1]
    means = {cluster: members[cluster].mean(0) for cluster in usable}
    ridge = 1e-3 * np.eye(points.shape[1])
    covariances = {cluster: np.cov(members[cluster].T) + ridge for cluster in usable}
    texton_of, textons = np.arange(count), list[int]()
    for cluster in usable:
        for texton in textons:
            gap = means[cluster] - means[texton]
            squared = gap @ np.linalg.solve(covariances[cluster] + covariances[texton], gap)
            if squared < MERGE_DISTANCE**2:
                texton_of[cluster] = texton
                break
        else:
            textons.append(cluster)
    return texton_of


def _k_means(points: Floats) -> Floats:
    # Given starting labels, OpenCV draws no random numbers.
    start = (np.argsort(np.argsort(points[:, 0])) * CLUSTERS // len(points)).astype(np.int32)
    stop = (cv2.TERM_CRITERIA_MAX_ITER, ROUNDS, 0.0)
    centres = cv2.kmeans(points, CLUSTERS, start, stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)[2]
    return np.asarray(centres, np.float32)


def _nearest(points: Floats, centres: Floats) -> NDArray[np.intp]:
    return np.asarray(np.argmax(points @ centres.T - np.square(centres).sum(1) / 2, axis=-1))
