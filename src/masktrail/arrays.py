"""The array types that the packages exchange."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""An `(H, W, 3)` picture: RGB unless its name says Lab."""

Labels = NDArray[np.unsignedinteger[Any]]
"""`(H, W)` ids, `uint8` or `uint16`. The type's largest value means unlabelled."""

Mask = NDArray[np.bool_]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]


def unlabelled_value(labels: Labels) -> int:
    """The value that marks a pixel without a label."""
    return int(np.iinfo(labels.dtype).max)


def values_in(labels: Labels) -> list[int]:
    """The values that occur, in order. Masks are long runs, so only each run's end is counted."""
    flat = labels.ravel()
    ends = np.append(flat[:-1][flat[1:] != flat[:-1]], flat[-1:])
    return [int(value) for value in np.flatnonzero(np.bincount(ends))]


def ids_in(labels: Labels) -> list[int]:
    """The ids that have a pixel, in order."""
    return [value for value in values_in(labels) if 0 < value < unlabelled_value(labels)]


def label_dtype(largest_id: int) -> type[np.uint8] | type[np.uint16]:
    """The narrowest type that holds an id and still has a value left for unlabelled."""
    return np.uint8 if largest_id < np.iinfo(np.uint8).max else np.uint16
