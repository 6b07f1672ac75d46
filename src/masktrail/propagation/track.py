"""All that is remembered about one label, and how it changes from frame to frame."""

import numpy as np

from masktrail.arrays import Floats, Mask
from masktrail.cues.colour import ColourCue
from masktrail.cues.plate import Plate
from masktrail.cues.view import View
from masktrail.motion.pyramid import Pyramid
from masktrail.motion.window import Window, affine
from masktrail.propagation.evidence import Evidence, Placed, Recollection, gather_evidence
from masktrail.propagation.framing import frame_label
from masktrail.propagation.locate import Position, Search, Sighting, locate
from masktrail.propagation.step import Step

FOLLOW_REACH, ALIGN_REACH = 64, 28
"""Cells searched around the expected place: for the last view, and for the older ones."""

RELUCTANCE = 0.15
"""What a match at the edge of a search must gain over one in the middle."""

INERTIA = 0.7
"""Share of its last movement that a label is expected to repeat."""

LOST, FAINT, WHOLE = 0.03, 0.4, 0.8
"""Shares of its usual area at which a label counts as lost, mostly hidden and in full view."""

CONVINCING_COST = 0.3
"""A faint label moves to a match elsewhere in the frame that costs less than this."""

AREA_MEMORY = 0.96
"""Share of the usual area that is left after a frame on which the label is smaller."""

RECALL_INTERVAL = 6
"""Frames between renewals of the recalled view."""


class Track:
    """Follows one label with three views of it: the keyframe, a recent whole one and the last."""

    def __init__(self, frame: Pyramid, mask: Mask, cells: int) -> None:
        self._cells = cells
        whole = Window(0, 0, 1, mask.shape[1], mask.shape[0])
        window = frame_label(whole.bounds_of(mask), frame.bounds, cells)
        share = Pyramid(mask.view(np.uint8) * np.uint8(255)).sample(window) * np.float32(1 / 255)
        self.key = View(window, frame.lab(window), np.asarray(share, np.float32))
        self.colour = ColourCue(self.key)
        self._last = self._recalled = self._next_recalled = self.key
        self._plate = Plate.blank(window).updated(self.key)
        self._usual_area = max(self.key.area, 1.0)
        self._centre = self.key.bounds.centre
        self._velocity = np.zeros(2)
        self._since_recall = 0

    @property
    def visibility(self) -> float:
        """The last area as a share of the usual one."""
        return self._last.area / self._usual_area

    def observe(self, step: Step) -> Evidence:
        """Find the label on a new frame and ask the cues about the cells around it."""
        odds = self.colour.overall_odds()
        last = self._follow(step, odds)
        recalled = self._align(self._recalled, step.frame, odds, last.centre)
        bounds = self._last.bounds.moved(*(last.centre - self._last.bounds.centre))
        if self.visibility < FAINT:
            found = self._search_frame(step.frame, odds)
            if self.visibility < LOST or found.cost < min(CONVINCING_COST, recalled.cost - 0.1):
                recalled = found
                last = Sighting(step.camera, found.centre, found.cost)
                bounds = self._recalled.bounds.moved(*(found.centre - self._recalled.bounds.centre))
        key = self._align(self.key, step.frame, odds, recalled.centre)
        # Hidden parts need room to come back.
        bounds = bounds.grown(*np.maximum(self._recalled.bounds.size - bounds.size, 0) / 2)
        known = Recollection(
            Placed(self._last, last.motion),
            Placed(self.key, key.motion),
            Placed(self._recalled, recalled.motion),
            self.colour,
            self._plate,
        )
        return gather_evidence(step, frame_label(bounds, step.frame.bounds, self._cells), known)

    def learn(self, evidence: Evidence, share: Floats) -> None:
        """Take `share` as the label's part of each cell of the frame just observed."""
        was_lost = self.visibility < LOST
        self._last = view = View(evidence.window, evidence.lab, share)
        self._plate = evidence.plate.updated(view)
        self.colour.learn(evidence.bins, share, trust=min(self.visibility, 1.0))
        if self.visibility < LOST:
            self._velocity = np.zeros(2)
            return
        moved = view.bounds.centre - self._centre
        self._velocity = np.zeros(2) if was_lost else (moved + self._velocity) / 2
        self._centre = view.bounds.centre
        self._since_recall += 1
        if self.visibility > WHOLE and self._since_recall >= RECALL_INTERVAL:
            # A view waits one interval before use, so that it predates an occlusion in progress.
            self._recalled, self._next_recalled = self._next_recalled, view
            self._since_recall = 0
        self._usual_area = max(view.area, self._usual_area * AREA_MEMORY)

    def _follow(self, step: Step, odds: Floats) -> Sighting:
        if self.visibility < LOST:
            return Sighting(affine(), self._centre, np.inf)
        reach = np.full(2, FOLLOW_REACH * self._last.window.step)
        search = Search(self._centre + INERTIA * self._velocity, reach, RELUCTANCE)
        return locate(self._last, step.frame, odds, search)

    def _align(self, view: View, frame: Pyramid, odds: Floats, centre: Position) -> Sighting:
        scale = float(np.sqrt(self._usual_area / max(view.area, 1.0))) if view is self.key else 1.0
        reach = np.full(2, ALIGN_REACH * view.window.step * scale)
        return locate(view, frame, odds, Search(centre, reach, RELUCTANCE / 2, scale))

    def _search_frame(self, frame: Pyramid, odds: Floats) -> Sighting:
        reach = np.maximum(self._centre, frame.bounds.size - self._centre)
        return locate(self._recalled, frame, odds, Search(self._centre, reach, RELUCTANCE))
