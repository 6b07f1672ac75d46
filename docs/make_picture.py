"""Draw the README's picture from the demo clip: `python docs/make_picture.py`."""

from pathlib import Path

import numpy as np
from PIL import Image

import masktrail
from masktrail.synthetic import demo_scene

SHOWN = (0, 44, 85)

frames, truths = zip(*demo_scene(), strict=True)
results = masktrail.propagate(list(frames), {0: truths[0]})
panels = [masktrail.overlay(frames[r.index], r.labels) for r in results if r.index in SHOWN]
strip = np.hstack(
    [np.pad(panel, ((0, 0), (3, 3), (0, 0)), constant_values=255) for panel in panels]
)
Image.fromarray(strip).save(Path(__file__).with_name("demo.jpg"), quality=85)
