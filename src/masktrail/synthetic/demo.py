"""The clip that `masktrail demo` shows."""

import numpy as np
from numpy.random import Generator

from masktrail.arrays import Image
from masktrail.synthetic.actors import Actor, Part
from masktrail.synthetic.bodies import limb, oval
from masktrail.synthetic.paths import Path, Wave
from masktrail.synthetic.scene import Scene
from masktrail.synthetic.textures import paint_texture

Colour = tuple[int, int, int]


def demo_scene() -> Scene:
    """A fish, a starfish and a jellyfish cross and hide one another while the camera pans."""
    rng = np.random.default_rng(7)
    water = _surface(rng, [(38, 96, 128), (50, 118, 140), (30, 78, 112), (70, 140, 150)], 500)
    sand = _surface(rng, [(176, 158, 118), (140, 122, 92), (200, 186, 150), (96, 104, 84)], 300)
    weed = _surface(rng, [(48, 110, 62), (86, 140, 66), (30, 80, 52)], 120)
    seabed = Part(oval(900, 90, 0.5), sand, Path(y=Wave(185)), wobble=5)
    stalks = [Part(oval(9, 170), weed, Path(Wave(x), Wave(90)), wobble=5) for x in (-250, 90, 420)]
    actors = (
        Actor(0, seabed, parallax=1.2),
        Actor(2, _starfish(rng), shadow=0.25),
        Actor(3, _jellyfish(rng)),
        Actor(1, _fish(rng)),
        *(Actor(0, stalk, parallax=1.6) for stalk in stalks),
    )
    camera = Path(Wave(0, -1.6), _sway(0, 8, 60), _sway(0, 0.03, 80))
    return Scene(640, 360, 90, water, actors, camera, shutter=0.3)


def _surface(rng: Generator, colours: list[Colour], size: int = 160) -> Image:
    return paint_texture(rng, size, size, np.array(colours, np.float32), busyness=0.9)


def _sway(rest: float, amplitude: float, period: float, phase: float = 0.0) -> Wave:
    return Wave(rest, ripples=((amplitude, period, phase),))


def _fish(rng: Generator) -> Part:
    scales = _surface(rng, [(232, 126, 40), (244, 176, 70), (240, 232, 214), (190, 84, 30)])
    fin = np.array([[6, 0], [-44, -32], [-32, 0], [-44, 32]], np.float32)
    tail = Part(fin, scales, Path(Wave(-48), angle=_sway(0, 0.45, 14)), behind_parent=True)
    back = Part(fin * 0.7, scales, Path(y=Wave(-20), angle=_sway(1.1, 0.2, 19)), behind_parent=True)
    eye = Part(oval(4, 4), np.full((2, 2, 3), 20, np.uint8), Path(Wave(36), Wave(-8)))
    swim = Path(Wave(-190, 4.5), _sway(-20, 36, 70), _sway(0, 0.22, 70, np.pi / 2))
    return Part(oval(56, 32), scales, swim, (tail, back, eye), wobble=2)


def _starfish(rng: Generator) -> Part:
    skin = _surface(rng, [(186, 58, 70), (220, 104, 96), (140, 40, 64), (226, 190, 150)])
    arms = tuple(
        Part(limb(44, 9), skin, Path(angle=_sway(2 * np.pi * arm / 5, 0.25, 26, arm)))
        for arm in range(5)
    )
    return Part(
        oval(21, 21), skin, Path(Wave(40, -1.2), _sway(62, 30, 120, 3), Wave(0, 0.04)), arms
    )


def _jellyfish(rng: Generator) -> Part:
    jelly = _surface(rng, [(176, 150, 214), (214, 196, 236), (132, 112, 190)])
    tentacles = tuple(
        Part(limb(52, 3), jelly, Path(Wave(x), Wave(14), _sway(1.57 - x / 90, 0.3, 22, x / 9)))
        for x in (-24, -8, 8, 24)
    )
    drift = Path(Wave(210, -4.2), _sway(-62, 22, 45), _sway(0, 0.2, 45), _sway(0, 0.08, 22))
    return Part(oval(40, 27, 0.2), jelly, drift, tentacles, wobble=3)
