"""An earlier frame's labels, kept in register with each segment as it moves."""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from masktrail.arrays import Labels, unlabelled_value
from masktrail.motion.segments import segment_ids
from masktrail.motion.window import STILL, Motion, frame_window


class EarlierFrame(NamedTuple):
    """Labels, and for each segment followed since, its motion from the current frame to them."""

    labels: Labels
    motions: dict[int, Motion]

    @classmethod
    def now(cls, labels: Labels) -> "EarlierFrame":
        return cls(labels, dict.fromkeys(segment_ids(labels), STILL))

    def advanced(self, motions: Mapping[int, Motion]) -> "EarlierFrame":
        """The same frame as seen from the next one, whose motions these are."""
        followed = self.motions.keys() & motions.keys()
        return self._replace(motions={k: self.motions[k] @ motions[k] for k in followed})

    def seen_along(self, label: int) -> Labels:
        """What showed then at each pixel, had it moved with `label`. Outside is unlabelled."""
        nothing = unlabelled_value(self.labels)
        if label not in self.motions:
            return np.full_like(self.labels, nothing)
        frame = frame_window(self.labels.shape)
        warped = cv2.warpAffine(
            self.labels,
            (frame.from_frame @ self.motions[label] @ frame.to_frame)[:2],
            (frame.width, frame.height),
            flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
            borderValue=(nothing,),
        )
        return np.asarray(warped, self.labels.dtype)
