"""Outlines, and random creatures and vehicles put together from them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from masktrail.arrays import Floats, Image
from masktrail.synthetic.actors import Part
from masktrail.synthetic.paths import Path, Wave, random_wave

OUTLINE_POINTS = 40
_ANGLES = np.linspace(0, 2 * np.pi, OUTLINE_POINTS, endpoint=False)


def oval(half_width: float, half_height: float, squareness: float = 0.0) -> Floats:
    """An ellipse about the origin, which becomes a rectangle as `squareness` nears 1."""
    circle = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], -1)
    shape = np.sign(circle) * np.abs(circle) ** (1 - squareness)
    return np.asarray(shape * (half_width, half_height), np.float32)


def limb(length: float, half_width: float) -> Floats:
    """A rod that runs along x from a joint at the origin."""
    rod = oval(length / 2 + half_width, half_width, 0.5) + np.array([length / 2, 0])
    return np.asarray(rod, np.float32)


def blob(rng: Generator, half_width: float, half_height: float) -> Floats:
    """An oval with random lumps."""
    lumps = sum(np.sin(k * _ANGLES + rng.uniform(0, 7)) * rng.normal(0, 1 / k) for k in range(2, 8))
    swell = np.exp(np.asarray(lumps) * rng.uniform(0, 0.3))[:, None]
    return np.asarray(oval(half_width, half_height, rng.uniform(0, 0.8) ** 2) * swell, np.float32)


def ring(radius: float, thickness: float) -> Floats:
    """A wheel's rim, as one outline with a seam."""
    outer, inner = oval(radius, radius), oval(radius - thickness, radius - thickness)
    return np.concatenate([outer, outer[:1], inner[:1], inner[::-1]])


@dataclass(frozen=True)
class Species:
    """What look-alikes share: their surfaces, their size and how lively they are."""

    textures: tuple[Image, ...]
    radius: float
    agility: float
    """From 0, a rigid body, to 1, one that flings its limbs about."""

    def random_body(self, rng: Generator, path: Path) -> Part:
        stretch = np.exp(rng.normal(0, 0.35))
        outline = blob(rng, self.radius * stretch, self.radius / stretch)
        limbs = [
            self._random_limb(rng, outline[rng.integers(OUTLINE_POINTS)] * 0.8, joints=2)
            for _ in range(rng.choice([0, 1, 2, 3, 4, 5, 5, 6]))
        ]
        wobble = self.agility * self.radius * rng.uniform(0, 0.2)
        return Part(outline, self.textures[0], path, tuple(limbs), wobble, self._slide(rng))

    def _slide(self, rng: Generator) -> Wave:
        return random_wave(rng, rng.uniform(0, 99), self.radius * rng.exponential(0.9), 50)

    def _random_limb(self, rng: Generator, at: Floats, joints: int, heading: float = 1.0) -> Part:
        length = self.radius * rng.uniform(0.5, 1.9)
        half_width = max(self.radius * rng.uniform(0.15, 0.75) ** 2, 0.5)
        kind = rng.random()
        if kind < 0.25:
            outline, joints = blob(rng, length / 2, length / 2.5) + np.float32(length / 6), 1
        elif kind < 0.3:
            outline, joints = ring(length * 0.7, min(half_width, length / 4) + 1), 1
        else:
            outline = limb(length, half_width)
        rest = heading * np.arctan2(at[1], at[0]) + rng.normal(0, 0.5)
        swing = random_wave(rng, rest, self.agility * rng.uniform(0.2, 1.3), rng.uniform(8, 36))
        foreshorten = random_wave(rng, 0, self.agility * rng.uniform(0, 3), rng.uniform(12, 50))
        tip = np.array([length, 0], np.float32)
        further = joints > 1 and rng.random() < 0.6
        return Part(
            outline,
            self.textures[rng.integers(len(self.textures))],
            Path(Wave(float(at[0])), Wave(float(at[1])), swing, turn=foreshorten),
            (self._random_limb(rng, tip, joints - 1, heading=0.0),) if further else (),
            slide=self._slide(rng),
            behind_parent=rng.random() < 0.5,
        )
