"""Setting out from a keyframe: tracks for its labels, and the model's memory of them."""

from collections.abc import Iterable
from typing import NamedTuple

from masktrail.arrays import Image, Labels
from masktrail.motion.pyramid import Pyramid
from masktrail.motion.window import Window
from masktrail.propagation.anchors import Anchors, Origin
from masktrail.propagation.belief import Belief
from masktrail.propagation.completion import complete_labels
from masktrail.propagation.follower import Follower
from masktrail.propagation.keyframes import Keyframe
from masktrail.propagation.newcomers.numbering import is_new
from masktrail.propagation.track import LOST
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

    def overrules(self, label: int, belief: Belief) -> bool:
        """Whether this is a new object, and the user gave it an id or said that it is nothing."""
        if not is_new(label):
            return False
        under = self.labels[belief.on(Window.covering(self.frame.bounds, 1)) > 0]
        return self.keyframe.denies(label) or 2 * int((under > 0).sum()) > len(under)


def set_out(follower: Follower, at: Labelled) -> None:
    """Give `follower`, whose tracks have reached a keyframe, what the user says there."""
    for label, track in list(follower.tracks.items()):
        if at.overrules(label, track.belief):
            del follower.tracks[label]
        elif label > 0 and at.keyframe.denies(label):
            follower.tracks[label] = track.hidden()
            if track.visibility >= LOST:
                follower.start(-label, track.last)
    for label in sorted(at.keyframe.ids):
        follower.start(label, follower.view_of(at.frame, at.labels == label))


def recall_whole(follower: Follower, label: int, whole: Labelled) -> None:
    """Teach a track that has set out from a fragment how its label looks on another keyframe."""
    fragment = follower.tracks[label]
    follower.start(label, follower.view_of(whole.frame, whole.labels == label))
    follower.tracks[label] = follower.tracks[label].reduced_to(fragment)


def anchors_for(origins: Iterable[tuple[int, Labelled]], settings: Settings) -> Anchors | None:
    """The model's part in a sweep, given the keyframe that each label comes from."""
    if not settings.use_model:
        return None
    return Anchors({label: Origin(at.frame, at.labels == label) for label, at in origins}, settings)
