"""Quick ways through a plane of labels."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray


def to_runs(plane: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The value and the length of each run, in reading order. Masks have few."""
    flat = plane.ravel()
    starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    return flat[starts], np.diff(starts, append=flat.size)


def look_up(table: NDArray[Any], places: NDArray[Any]) -> NDArray[Any]:
    """`table[places]`, for which NumPy would first widen each place to eight bytes."""
    if places.dtype == np.uint8:
        return np.asarray(cv2.LUT(places, np.resize(table, 256)))
    return np.take(table, places)
