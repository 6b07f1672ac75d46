"""Quantities that change smoothly with time, and the planar motions built from them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
"""A 3x3 transform of homogeneous `(x, y, 1)` columns."""


@dataclass(frozen=True)
class Wave:
    """A value that drifts and oscillates. Each ripple is (amplitude, period in frames, phase)."""

    rest: float = 0.0
    drift: float = 0.0
    ripples: tuple[tuple[float, float, float], ...] = ()

    def at(self, time: float) -> float:
        swing = sum(
            size * np.sin(2 * np.pi * time / period + p) for size, period, p in self.ripples
        )
        return float(self.rest + self.drift * time + swing)


def random_wave(
    rng: Generator, rest: float, amplitude: float, period: float, drift: float = 0.0
) -> Wave:
    """A main ripple and a weaker, quicker one, so that the motion is hard to predict."""
    quick = (amplitude * rng.uniform(0, 0.2), period / rng.uniform(2, 5), rng.uniform(0, 7))
    return Wave(rest, drift, ((amplitude, period, rng.uniform(0, 7)), quick))


@dataclass(frozen=True)
class Path:
    """A pose over time. `turn` narrows the x axis, as a body does when it turns away."""

    x: Wave = Wave()
    y: Wave = Wave()
    angle: Wave = Wave()
    log_scale: Wave = Wave()
    turn: Wave = Wave()

    def at(self, time: float) -> Matrix:
        angle, scale = self.angle.at(time), np.exp(self.log_scale.at(time))
        narrow = 0.7 + 0.3 * np.cos(self.turn.at(time))
        cos, sin = scale * np.cos(angle), scale * np.sin(angle)
        return np.array(
            [[cos * narrow, -sin, self.x.at(time)], [sin * narrow, cos, self.y.at(time)], [0, 0, 1]]
        )
