"""Setting out from a keyframe: tracks for its labels, and the model's memory of them."""

from collections.abc import Iterable
from typing import NamedTuple

from masktrail.arrays import Image, Labels
from masktrail.motion.pyramid import Pyramid
from masktrail.propagation.anchors import Anchors, Origin
from masktrail.propagation.completion import complete_labels
from masktrail.propagation.follower import Follower
from masktrail.propagation.keyframes import Cast, Keyframe
from masktrail.propagation.track import LOST, view_of_mask
from masktrail.settings import Settings


class Labelled(NamedTuple):
    """A keyframe with its picture, and its `labels` solved for every pixel."""

    frame: Pyramid
    keyframe: Keyframe
    labels: Labels

    @classmethod
    def of(cls, frame: Image, keyframe: Keyframe) -> "Labelled":
        keyframe.check_fits(frame.shape)
        return cls(Pyramid(frame), keyframe, complete_labels(frame, keyframe.labels))


def set_out(follower: Follower, at: Labelled) -> None:
    """Give `follower`, whose tracks have reached a keyframe, what the user says there."""
    for label, track in list(follower.tracks.items()):
        if label > 0 and at.keyframe.denies(label):
            follower.tracks[label] = track.hidden()
            if track.visibility >= LOST:
                follower.start(-label, track.last)
    for label in sorted(at.keyframe.ids):
        follower.start(label, view_of_mask(at.frame, at.labels == label, follower.cells))


def anchors_for(
    origins: Iterable[tuple[int, Labelled]], cast: Cast, settings: Settings
) -> Anchors | None:
    """The model's part in a sweep, given the keyframe that each label comes from."""
    if not settings.use_model:
        return None
    return Anchors({k: Origin(at.frame, at.labels == k) for k, at in origins}, settings)
