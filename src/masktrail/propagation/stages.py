"""One step of a sweep: following the labels, then the stages that the settings switch on."""

from concurrent.futures import ThreadPoolExecutor

from masktrail.arrays import Mask
from masktrail.motion.pyramid import Pyramid
from masktrail.propagation.amendment import amend, refined_owners
from masktrail.propagation.belief import Estimate
from masktrail.propagation.energy_follower import EnergyFollower
from masktrail.propagation.follower import Follower
from masktrail.propagation.grid import Owners, frame_grid, full_size, owners_of
from masktrail.propagation.keyframes import Cast
from masktrail.propagation.newcomers.numbering import is_new
from masktrail.propagation.newcomers.scout import Scout
from masktrail.propagation.step import Step
from masktrail.propagation.track import LOST, Track
from masktrail.settings import Settings


def follower_for(
    tracks: dict[int, Track],
    cast: Cast,
    settings: Settings,
    workers: ThreadPoolExecutor | None = None,
) -> Follower:
    kind = Follower if settings.use_fusion else EnergyFollower
    return kind(tracks, cast, settings, workers=workers)


class Stages:
    """Moves on a `follower` that is on `frame`, whose number is `index`.

    It looks for new objects only if `direction`, 1 or -1, says how the frames are numbered.
    """

    def __init__(self, follower: Follower, frame: Pyramid, index: int, direction: int = 0) -> None:
        self.follower = follower
        self._index, self._direction = index, direction
        self._settings = settings = follower.settings
        self._grid = frame_grid(frame, settings.frame_cells)
        self._scout: Scout | None = None
        if direction and settings.seeks_new_objects(follower.cast.whole_scene):
            lab, owners = frame.lab(self._grid), self._owners(follower.estimate())
            self._scout = Scout(self._grid, index, lab, owners, settings.discovery)

    def advance(self, step: Step) -> Estimate:
        self._index += self._direction
        refining = self._settings.refine and not step.cut
        before = self._owners(self.follower.estimate()) if refining else None
        tracks = dict(self.follower.tracks)
        estimate = self.follower.advance(step)
        if self._scout:
            found = self._scout.look(self._index, step, self._owners(estimate), tracks)
            if found:
                estimate = self._second_pass(step, tracks, found)
        if before is not None:
            now = self._owners(estimate)
            refined = refined_owners(step, self._grid, before, now, self._settings.rigid)
            estimate = amend(estimate, self.follower.tracks, self._grid, now, refined)
        return estimate

    def _owners(self, estimate: Estimate) -> Owners:
        return owners_of(estimate.beliefs, self._grid, self.follower.cast.whole_scene)

    def _second_pass(
        self, step: Step, tracks: dict[int, Track], found: dict[int, Mask]
    ) -> Estimate:
        """Make the step again from the same `tracks`, with the labels that it brought (3.6.5)."""
        new = [label for label in tracks if is_new(label) and label not in found]
        excess = len(new) + len(found) - self._settings.discovery.most_objects
        for label in sorted(new, key=lambda k: tracks[k].visibility >= LOST)[: max(excess, 0)]:
            del tracks[label]
        self.follower.tracks = tracks
        if step.cut:
            self.follower.cross(step)
        for label, cells in found.items():
            self.follower.tracks.pop(label, None)
            if cells.any():
                mask = full_size(cells, self._grid, step.frame)
                self.follower.start(label, self.follower.view_of(step.frame, mask))
        return self.follower.advance(step._replace(cut=False))._replace(cut=step.cut)
