"""What is believed about each label on one frame, before the labels are made exclusive."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from masktrail.arrays import Floats
from masktrail.motion.window import Window, resample

CERTAIN = 8.0
"""Log-odds are kept within this, so that no single source can overrule all others."""


class Belief(NamedTuple):
    """Log-odds that each cell of a window has the label. It is ruled out beyond the window."""

    window: Window
    log_odds: Floats

    def on(self, window: Window) -> Floats:
        if window == self.window:
            return self.log_odds
        return resample(self.log_odds, self.window, window, outside=-CERTAIN)


def sigmoid(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)), np.float32)


def exclusive_share(label: int, beliefs: Mapping[int, Belief], whole_scene: bool) -> Floats:
    """The label's share of its cells against its strongest rival, the background included."""
    own = beliefs[label]
    rival = np.full_like(own.log_odds, -CERTAIN if whole_scene else 0)
    for other, belief in beliefs.items():
        if other != label and belief.window.overlaps(own.window):
            np.maximum(rival, belief.on(own.window), out=rival)
    return sigmoid(own.log_odds - rival)
