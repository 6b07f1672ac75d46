"""Weighing the cues against one another, with weights fitted to generated scenes."""

import threading
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from masktrail.arrays import Floats
from masktrail.propagation.belief import CERTAIN

WEIGHTS = Path(__file__).with_name("fusion.onnx")


class Fusion(threading.local):
    """A small convolutional network from cue planes to log-odds, loaded once by each thread."""

    def __init__(self, weights: Path = WEIGHTS) -> None:
        self._weights = weights

    @cached_property
    def _network(self) -> cv2.dnn.Net:
        return cv2.dnn.readNetFromONNX(np.fromfile(self._weights, np.uint8))

    def __call__(self, planes: Floats) -> Floats:
        self._network.setInput(planes[None])
        return np.asarray(self._network.forward()[0, 0].clip(-CERTAIN, CERTAIN), np.float32)


SHIPPED_FUSION = Fusion()
