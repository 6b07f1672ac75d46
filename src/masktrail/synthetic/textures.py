"""Surfaces with the statistics of photographs: overlapping leaves, noise at every scale."""

import cv2
import numpy as np
from numpy.random import Generator

from masktrail.arrays import Floats, Image


def natural_colours(rng: Generator, count: int, chroma: float) -> Floats:
    """`(count, 3)` RGB colours of any lightness, about `chroma` Lab units from grey."""
    hue = rng.uniform(0, 2 * np.pi, count)
    strength = np.minimum(rng.exponential(chroma, count), 70)
    lab = np.stack([rng.uniform(3, 97, count), strength * np.cos(hue), strength * np.sin(hue)], -1)
    rgb = cv2.cvtColor(lab[None].astype(np.float32), cv2.COLOR_Lab2RGB)[0]
    return np.asarray(rgb * 255, np.float32)


def fractal_noise(rng: Generator, height: int, width: int, slope: float, finest: int = 1) -> Floats:
    """Noise of about unit deviation. A higher `slope` gives more weight to the coarse scales."""
    total = np.zeros((height, width), np.float32)
    cells = finest * 2.0 ** np.arange(7)
    weights = cells**slope / np.linalg.norm(cells**slope)
    for cell, weight in zip(cells, weights, strict=True):
        grid = rng.standard_normal((int(height / cell) + 2, int(width / cell) + 2), np.float32)
        total += float(weight) * cv2.resize(grid, (width, height), interpolation=cv2.INTER_CUBIC)
    return total


def paint_texture(
    rng: Generator, height: int, width: int, colours: Floats, busyness: float
) -> Image:
    """The first colour, covered to a share of about `busyness` by marks in all the colours."""
    canvas = np.empty((height, width, 3), np.uint8)
    canvas[:] = colours[0]
    smallest, jitter = rng.uniform(1, 6), rng.uniform(2, 22)
    count = min(int(busyness * height * width / (14 * smallest**2)), 900)
    radii = np.sort(np.minimum(smallest / np.sqrt(rng.uniform(0, 1, count)), height / 4))[::-1]
    tints = colours[rng.integers(len(colours), size=count)] + rng.normal(0, jitter, (count, 1))
    places = rng.integers((width, height), size=(count, 2))
    shapes = rng.choice(3, count, p=rng.dirichlet([2, 0.5, 0.5]))
    angles = rng.uniform(0, np.pi) + rng.normal(0, rng.choice([0.05, 2]), count)
    for radius, tint, (x, y), shape, angle in zip(
        radii, tints.tolist(), places.tolist(), shapes, angles, strict=True
    ):
        size = int(radius)
        if shape == 0:
            axes = (size + size // 2, size)
            cv2.ellipse(canvas, (x, y), axes, np.degrees(angle), 0, 360, tint, -1, cv2.LINE_AA)
        elif shape == 1:
            cv2.rectangle(canvas, (x, y), (x + 2 * size, y + size), tint, -1)
        else:
            end = (int(x + 12 * radius * np.cos(angle)), int(y + 12 * radius * np.sin(angle)))
            cv2.line(canvas, (x, y), end, tint, max(size // 3, 1), cv2.LINE_AA)
    grain = fractal_noise(rng, height, width, rng.uniform(-0.2, 0.9)) * rng.uniform(0.02, 0.25)
    return np.asarray(np.clip((canvas + 20.0) * np.exp(grain)[..., None] - 20, 0, 255), np.uint8)
