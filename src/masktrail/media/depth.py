"""Showing deep pictures in 8 bits, alike in every frame so that nothing flickers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Enough to find a camera's bit depth despite a dark start, and few enough to start at once.
DEPTH_SAMPLE_FRAMES = 9


def used_range(pixels_of: Callable[[int], NDArray[Any]], count: int) -> tuple[float, float]:
    """The values to show as black and white, from some of `count` frames."""
    black, white, whole_numbers = 0.0, 0.0, True
    for index in sorted(set(np.linspace(0, count - 1, DEPTH_SAMPLE_FRAMES, dtype=int).tolist())):
        pixels = pixels_of(index)
        finite = np.isfinite(pixels)
        black = min(black, float(pixels.min(where=finite, initial=0)))
        white = max(white, float(pixels.max(where=finite, initial=0)))
        whole_numbers &= pixels.dtype.kind != "f"
    if whole_numbers:
        white = 2.0 ** max(int(white).bit_length(), 8) - 1
    return black, white if white > black else black + 1
