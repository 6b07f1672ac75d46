"""Dense optical flow, and the affine motion that explains most of it."""

from functools import lru_cache
from typing import cast

import cv2
import numpy as np

from masktrail.arrays import Floats, Image, Mask
from masktrail.motion.window import STILL, Motion, Plane, Window

LEAST_SIDE = 32
"""Cells that each side of a picture needs, for two levels of 8-cell patches."""

FIT_SAMPLES = 300
FIT_TOLERANCES = (2.0, 1.0, 0.5)
"""Residuals, in cells, at which a sample counts half in each round of the affine fit."""


def dense_flow(lab: Image, earlier_lab: Image, *, fine: bool = False) -> Floats:
    """`(H, W, 2)` offsets (x, y) from each cell of `lab` to its place in `earlier_lab`.

    This is DIS (Kroeger et al., ECCV 2016) on the lightness. `fine` takes twice as long.
    """
    solver = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_ULTRAFAST)
    solver.setFinestScale(1)
    solver.setPatchStride(3 if fine else 4)
    solver.setGradientDescentIterations(12 if fine else 8)
    solver.setVariationalRefinementIterations(3 if fine else 0)
    now, before = cv2.extractChannel(lab, 0), cv2.extractChannel(earlier_lab, 0)
    return cast(Floats, solver.calc(now, before, cast(Floats, None)))


@lru_cache(maxsize=16)
def _cell_positions(height: int, width: int) -> Floats:
    return np.ascontiguousarray(np.indices((height, width), np.float32)[::-1].transpose(1, 2, 0))


def warp(earlier: Plane, flow: Floats) -> Plane:
    """Bring an earlier picture into register with the one that `flow` starts from."""
    places = flow + _cell_positions(*flow.shape[:2])
    warped = cv2.remap(
        earlier, places, cast(Floats, None), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return cast(Plane, warped)


def affine_flow(motion: Motion, window: Window) -> Floats:
    """The flow, in the window's cells, that `motion` causes."""
    in_cells = window.from_frame @ motion @ window.to_frame - STILL
    return cast(Floats, cv2.transform(_cell_positions(window.height, window.width), in_cells[:2]))


def fit_affine(flow: Floats, window: Window, usable: Mask | None = None) -> Motion:
    """The motion of most `usable` cells, by reweighted least squares from their median."""
    stride = max(int(np.sqrt(window.width * window.height / FIT_SAMPLES)), 1)
    lattice = (slice(stride // 2, None, stride),) * 2
    chosen = np.ones(flow[lattice].shape[:2], bool) if usable is None else usable[lattice]
    if not chosen.any():
        return STILL
    offsets = flow[lattice][chosen].astype(np.float64)
    places = np.ones((len(offsets), 3))
    places[:, :2] = _cell_positions(window.height, window.width)[lattice][chosen]
    model = np.zeros((3, 2))
    model[2] = np.sort(offsets, axis=0)[len(offsets) // 2]
    # Without this pull toward a plain shift, samples along one line would leave the fit free.
    stiffness = np.diag([100.0, 100.0, 0.0])
    for tolerance in FIT_TOLERANCES:
        misfit = np.square(offsets - places @ model).sum(1, keepdims=True) / tolerance**2
        weighted = (places / np.square(1 + 0.41 * misfit)).T
        model = np.linalg.solve(weighted @ places + stiffness, weighted @ offsets)
    in_cells = STILL.copy()
    in_cells[:2] += model.T
    return window.to_frame @ in_cells @ window.from_frame
