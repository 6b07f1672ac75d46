"""What all labels share about going from one frame to the next."""

from typing import NamedTuple

import numpy as np

from masktrail.motion.flow import LEAST_SIDE, dense_flow, fit_affine
from masktrail.motion.pyramid import Pyramid
from masktrail.motion.window import Motion, Window

OVERVIEW_CELLS = 15_000
"""The whole frame at this size is enough to measure the camera."""


class Step(NamedTuple):
    """A frame, the one seen before it, and the motion of the scenery from this one to that."""

    frame: Pyramid
    previous: Pyramid
    camera: Motion


def measure_step(frame: Pyramid, previous: Pyramid) -> Step:
    cell = float(np.sqrt(frame.bounds.size.prod() / OVERVIEW_CELLS))
    window = Window.covering(frame.bounds, cell)
    window = window._replace(
        width=max(window.width, LEAST_SIDE), height=max(window.height, LEAST_SIDE)
    )
    flow = dense_flow(frame.lab(window), previous.lab(window))
    return Step(frame, previous, fit_affine(flow, window))
