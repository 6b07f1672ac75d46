"""Random scenes that hold what makes real footage hard.

Camouflage, look-alikes, occluders, parallax, shadows, blur and changing light all come and go
with the seed. The numbers only have to span what cameras see, so they are not named one by one.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from masktrail.arrays import Floats, Image
from masktrail.synthetic.actors import Actor, Part
from masktrail.synthetic.bodies import Species, blob, oval
from masktrail.synthetic.paths import Path, Wave, random_wave
from masktrail.synthetic.scene import Scene
from masktrail.synthetic.textures import natural_colours, paint_texture

WIDTH, HEIGHT = 384, 240


def random_scene(seed: int, length: int = 40, *, whole_scene: bool = False) -> Scene:
    """One to three objects, labelled from 1. With `whole_scene`, the scenery has labels too."""
    rng = np.random.default_rng(seed)
    chroma = rng.uniform(2, 22)
    palette = natural_colours(rng, rng.integers(4, 12), chroma)
    camera = _camera(rng, length)
    objects = _objects(rng, palette, chroma, camera)
    ground = [_ground(rng, palette) for _ in range(rng.integers(0, 4))]
    props = [_prop(rng, palette, camera, length, False) for _ in range(rng.integers(0, 9))]
    screens = [_prop(rng, palette, camera, length, True) for _ in range(rng.choice([0, 0, 1, 3]))]
    actors = [*ground, *props, *objects, *screens]
    if whole_scene:
        classes = rng.integers(4, 8, len(actors)).tolist()
        actors = [replace(a, label=a.label or c) for a, c in zip(actors, classes, strict=True)]
    return Scene(
        WIDTH,
        HEIGHT,
        length,
        backdrop=_surface(rng, palette, 300, 500),
        actors=tuple(actors),
        camera=camera,
        backdrop_label=4 if whole_scene else 0,
        shutter=rng.choice([0, 0.2, 0.5, 0.8]),
        log_exposure=random_wave(rng, 0, rng.exponential(0.08), rng.uniform(30, 120)),
        softness=0.3 + rng.exponential(0.3),
        noise=rng.exponential(1.5),
    )


def _surface(rng: Generator, palette: Floats, height: int, width: int) -> Image:
    colours = palette[rng.integers(len(palette), size=rng.integers(1, 6))]
    return paint_texture(rng, height, width, colours, rng.choice([0.02, 0.2, 0.6, 1.5]))


def _camera(rng: Generator, length: int) -> Path:
    speed = rng.choice([0, 0.5, 2, 4, 9])
    pan = rng.normal(0, speed)
    return Path(
        random_wave(rng, -pan * length / 2, speed * rng.uniform(0, 6), rng.uniform(20, 90), pan),
        random_wave(rng, 0, speed * rng.uniform(0, 4), rng.uniform(15, 90)),
        random_wave(rng, 0, speed * rng.exponential(0.01), 70),
        random_wave(rng, 0, speed * rng.exponential(0.025), 110),
    )


def _objects(rng: Generator, palette: Floats, chroma: float, camera: Path) -> list[Actor]:
    """The labelled objects, and unlabelled passers-by that may be of their species."""
    labels = [*range(1, rng.integers(2, 5)), *[0] * rng.choice([0, 0, 1, 2])]
    species = _species(rng, palette, chroma)
    actors = []
    for label in rng.permutation(labels).tolist():
        if rng.random() < 0.7:
            species = _species(rng, palette, chroma)
        path, parallax = _wander(rng, species), 0.0
        if rng.random() < 0.12:
            start = path.at(0)[:2, 2] - camera.at(0)[:2, 2]
            path, parallax = Path(Wave(start[0]), Wave(start[1]), Wave(path.angle.rest)), 1.0
        light = random_wave(rng, 0, rng.exponential(0.15), rng.uniform(30, 120))
        shadow = rng.uniform(0.15, 0.7) * (rng.random() < 0.4)
        actors.append(Actor(label, species.random_body(rng, path), parallax, light, shadow))
    return actors


def _species(rng: Generator, palette: Floats, chroma: float) -> Species:
    own = natural_colours(rng, 6, chroma * rng.uniform(0.7, 2))
    borrowed = palette[rng.integers(len(palette), size=6)] + rng.normal(0, 7, (6, 3))
    camouflaged = rng.random((6, 1)) < rng.choice([0.1, 0.4, 0.9])
    colours = np.where(camouflaged, borrowed.clip(0, 255), own).astype(np.float32)
    textures = tuple(_surface(rng, colours, 96, 96) for _ in range(rng.integers(1, 5)))
    radius = float(np.exp(rng.uniform(np.log(8), np.log(48))))
    return Species(textures, radius, agility=rng.choice([0, 0.3, 0.7, 1, 1]))


def _wander(rng: Generator, species: Species) -> Path:
    period = np.exp(rng.uniform(np.log(45), np.log(300)))
    spin = rng.normal(0, 0.12) * (rng.random() < 0.15)
    return Path(
        random_wave(rng, rng.normal(0, 45), rng.uniform(0.1, 0.5) * WIDTH, period),
        random_wave(rng, rng.normal(0, 25), rng.uniform(0, 0.2) * HEIGHT, period / 2),
        random_wave(rng, rng.uniform(0, 7), rng.exponential(0.3), rng.uniform(25, 90), spin),
        random_wave(rng, 0, min(rng.exponential(0.25), 0.8), rng.uniform(70, 160)),
        random_wave(rng, 0, rng.exponential(1.2), rng.uniform(40, 120)),
    )


def _ground(rng: Generator, palette: Floats) -> Actor:
    """A band of land or water across the frame."""
    outline = oval(4 * WIDTH, rng.uniform(15, 90), squareness=0.7)
    outline[:, 1] += rng.normal(0, rng.exponential(8), len(outline)).astype(np.float32)
    place = Path(y=Wave(rng.uniform(-0.5, 0.6) * HEIGHT), angle=Wave(rng.normal(0, 0.06)))
    current = Wave(drift=rng.normal(0, 1.5) * (rng.random() < 0.2))
    band = Part(outline, _surface(rng, palette, 160, 300), place, slide=current)
    return Actor(0, band, parallax=rng.choice([1, 1, rng.uniform(0.7, 1.5)]))


def _prop(rng: Generator, palette: Floats, camera: Path, length: int, in_front: bool) -> Actor:
    """A pole or a lump that stands in the world, where the camera sees it at some time."""
    parallax = rng.uniform(1, 2.2 if in_front else 1.15)
    seen = -parallax * camera.at(rng.uniform(0, length))[:2, 2]
    x, y = seen + rng.uniform(-0.45, 0.45, 2) * (WIDTH, HEIGHT)
    if rng.random() < 0.5:
        outline = oval(1 + rng.exponential(8), rng.uniform(50, 250), squareness=0.9)
    else:
        outline = blob(rng, *rng.uniform(8, 55, 2))
    place = Path(Wave(x), Wave(y), Wave(rng.normal(0, 0.2)))
    colours = np.concatenate([palette, natural_colours(rng, 3, 18)])
    return Actor(0, Part(outline, _surface(rng, colours, 96, 96), place), parallax)
