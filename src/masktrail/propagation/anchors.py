"""When and where SAM 2.1 is called, to put the tracks right."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from masktrail.arrays import Mask
from masktrail.motion.pyramid import Pyramid
from masktrail.motion.window import Bounds, Window
from masktrail.propagation import sam2
from masktrail.propagation.belief import CERTAIN, Belief, Estimate, sigmoid, soft_overlap
from masktrail.propagation.crops import better_subject, decoder_window, share_crops
from masktrail.propagation.follower import LOST_CERTAINTY, Follower
from masktrail.propagation.track import FAINT
from masktrail.settings import Settings

LEAST_PRESENCE = 1.5
"""The model's log-odds that an object is in a crop. It says 0 for some that are not."""

TRIES = 2
"""A label that is missing from its crop, or ill framed by it, is tried once in a better one."""


class Origin(NamedTuple):
    """A label's keyframe."""

    frame: Pyramid
    mask: Mask


class Anchors:
    """Keeps the model's memory of each label: its keyframe, and where it was last found."""

    def __init__(self, origins: Mapping[int, Origin], settings: Settings) -> None:
        self._model = sam2.load_model(settings.model, settings.device)
        self._settings = settings
        self._memories: dict[int, sam2.ObjectMemory] = {}
        self._frames_since_call = 0
        for frame in {id(origin.frame): origin.frame for origin in origins.values()}.values():
            self._memorise(frame, {k: o.mask for k, o in origins.items() if o.frame is frame})

    @property
    def labels(self) -> list[int]:
        return sorted(self._memories)

    def due(self, estimate: Estimate) -> bool:
        """Count a frame, and say whether the model should label it."""
        self._frames_since_call += 1
        if not self._memories:
            return True
        doubt = np.mean([estimate.beliefs[label].doubt for label in self._memories])
        overdue = self._frames_since_call >= self._settings.longest_gap
        return bool(estimate.cut or overdue or doubt >= self._settings.doubt_budget)

    def correct(self, follower: Follower, frame: Pyramid, estimate: Estimate) -> Estimate:
        """Label the frame that `follower` has just reached, and restart its tracks from that."""
        expected = {}
        for label in self.labels:
            track = follower.tracks[label]
            shape = track.key.bounds.moved(*(track.centre - track.key.bounds.centre))
            seen = track.visibility >= FAINT
            expected[label] = Bounds.around([shape, track.last.bounds]) if seen else frame.bounds
        beliefs = self._segment(frame, expected)
        for label, belief in beliefs.items():
            followed = sigmoid(estimate.beliefs[label].on(belief.window))
            agreement = soft_overlap(sigmoid(belief.log_odds), followed)
            beliefs[label] = belief._replace(certainty=(2 * belief.certainty + agreement) / 3)
        follower.correct(frame, beliefs)
        self._frames_since_call = 0
        return estimate._replace(beliefs=estimate.beliefs | beliefs)

    def _memorise(self, frame: Pyramid, masks: Mapping[int, Mask]) -> None:
        whole = Window.covering(frame.bounds, 1)
        for crop, labels in share_crops(
            {k: whole.bounds_of(m) for k, m in masks.items()}, frame.bounds
        ):
            encoding = self._model.encode(frame.sample(crop))
            for label in labels:
                shrunk = Pyramid(masks[label].view(np.uint8) * np.uint8(255)).sample(crop)
                memory = self._model.remember(encoding, shrunk > shrunk.max() // 2)
                self._memories[label] = sam2.ObjectMemory(memory)

    def _segment(
        self, frame: Pyramid, expected: Mapping[int, Bounds], tries: int = TRIES
    ) -> dict[int, Belief]:
        beliefs, again = {}, {}
        for crop, labels in share_crops(expected, frame.bounds):
            encoding, window = self._model.encode(frame.sample(crop)), decoder_window(crop)
            predictions = self._model.segment(encoding, [self._memories[k] for k in labels])
            for label, prediction in zip(labels, predictions, strict=True):
                mask = prediction.log_odds > 0
                present = prediction.presence > LEAST_PRESENCE and mask.any()
                found = window.bounds_of(mask) if present else None
                better = better_subject(found, crop, frame.bounds)
                if better and tries > 1:
                    again[label] = better
                elif present:
                    log_odds = prediction.log_odds.clip(-CERTAIN, CERTAIN)
                    beliefs[label] = Belief(window, log_odds, prediction.quality)
                    memory = self._model.remember_prediction(encoding, prediction)
                    self._memories[label] = self._memories[label].add(memory)
                else:
                    nowhere = np.full_like(prediction.log_odds, -CERTAIN)
                    beliefs[label] = Belief(window, nowhere, LOST_CERTAINTY)
        return beliefs | (self._segment(frame, again, tries - 1) if again else {})
