"""All the labels' tracks, moved on together one frame at a time."""

from collections.abc import Mapping

from masktrail.arrays import Mask
from masktrail.motion.pyramid import Pyramid
from masktrail.propagation.belief import Belief, exclusive_share
from masktrail.propagation.evidence import Evidence
from masktrail.propagation.step import measure_step
from masktrail.propagation.track import Track


class Follower:
    def __init__(self, frame: Pyramid, masks: Mapping[int, Mask], whole_scene: bool, cells: int) -> None:
        self._frame = frame
        self._whole_scene = whole_scene
        self.tracks = {label: Track(frame, mask, cells) for label, mask in masks.items()}

    def observe(self, frame: Pyramid) -> dict[int, Evidence]:
        step = measure_step(frame, self._frame)
        self._frame = frame
        return {label: track.observe(step) for label, track in self.tracks.items()}

    def learn(self, evidence: Mapping[int, Evidence], beliefs: Mapping[int, Belief]) -> None:
        for label, track in self.tracks.items():
            track.learn(evidence[label], exclusive_share(label, beliefs, self._whole_scene))
