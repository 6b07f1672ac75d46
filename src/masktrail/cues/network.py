"""Running a small convolutional network that weighs cue planes."""

import threading
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from masktrail.arrays import Floats


class CueNetwork(threading.local):
    """Each thread loads the weights when it first needs them."""

    def __init__(self, weights: Path) -> None:
        self._weights = weights

    def log_odds(self, batch: Floats) -> Floats:
        """`(N, H, W)` for `(N, C, H, W)` planes."""
        self._network.setInput(batch)
        return np.asarray(self._network.forward()[:, 0], np.float32)

    @cached_property
    def _network(self) -> cv2.dnn.Net:
        return cv2.dnn.readNetFromONNX(np.fromfile(self._weights, np.uint8))
