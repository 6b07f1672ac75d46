"""From beliefs to confidence, and from confidence to the frames worth correcting."""

from collections.abc import Collection, Sequence

import numpy as np

from masktrail.propagation.belief import Belief

DRIFT_RATE, MOST_DRIFT = 0.15, 0.3
"""Gathered doubt takes up to `MOST_DRIFT` of the confidence, at this rate at first."""

REPAIR_FRAMES = 14.0
"""Frames over which the good that a correction does falls to about a third."""


def confidence(belief: Belief) -> float:
    drift = MOST_DRIFT * (1 - np.exp(-belief.doubt * DRIFT_RATE / MOST_DRIFT))
    return round(float(belief.certainty * (1 - drift)), 3)


def frames_to_correct(
    confidences: Sequence[float], keyframes: Collection[int], count: int = 3
) -> list[int]:
    """The frames whose correction should repair most, best first.

    A correction also repairs its neighbours, so each choice lowers the worth of those near it.
    """
    errors = 1 - np.asarray(confidences, float)
    frames = np.arange(len(errors))
    reach = int(5 * REPAIR_FRAMES)
    repair = np.exp(-np.abs(np.arange(-reach, reach + 1)) / REPAIR_FRAMES)
    open_ = (errors > 0) & ~np.isin(frames, list(keyframes))
    chosen: list[int] = []
    while len(chosen) < count and open_.any():
        worth = np.convolve(errors, repair)[reach:-reach]
        best = int(np.argmax(np.where(open_, worth, -1)))
        chosen.append(best)
        open_[best] = False
        errors = errors * (1 - np.exp(-np.abs(frames - best) / REPAIR_FRAMES))
    return chosen
