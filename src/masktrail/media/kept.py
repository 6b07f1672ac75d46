"""Mask files that were read for a survey, kept so that they need not be decoded again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from masktrail.media.masks import MaskFile, NumberedMask, read_mask
from masktrail.media.planes import to_runs

# Some 40 MB, which hold a few thousand masks at 480p. Later files are simply read again.
MOST_RUNS = 4_000_000


class KeptMasks:
    """Holds masks as runs. Several threads may use it at once."""

    def __init__(self) -> None:
        self._kept: dict[Path, tuple[MaskFile, NDArray[np.intp], tuple[int, ...]]] = {}
        self._runs = 0

    def keep(self, path: Path) -> MaskFile:
        """Read a file, and keep it for `take` if there is room."""
        mask = self.take(path)
        if self._runs < MOST_RUNS:
            values, lengths = to_runs(_plane(mask))
            self._kept[path] = _with_plane(mask, values), lengths, _plane(mask).shape
            self._runs += len(values)
        return mask

    def take(self, path: Path) -> MaskFile:
        """Read a file, or give up its kept copy."""
        if (kept := self._kept.pop(path, None)) is None:
            return read_mask(path)
        mask, lengths, shape = kept
        return _with_plane(mask, _plane(mask).repeat(lengths).reshape(shape))


def _plane(mask: MaskFile) -> NDArray[Any]:
    return mask.labels if isinstance(mask, NumberedMask) else mask.indices


def _with_plane(mask: MaskFile, plane: NDArray[Any]) -> MaskFile:
    if isinstance(mask, NumberedMask):
        return replace(mask, labels=plane)
    return replace(mask, indices=plane)
