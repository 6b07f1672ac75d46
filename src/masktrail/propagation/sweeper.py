"""Sweeps over a source's frames, each starting from a keyframe and from saved tracks."""

import os
from collections.abc import Collection, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from zipfile import is_zipfile

from masktrail.arrays import Image
from masktrail.media.source import Frames, FrameSource
from masktrail.motion.pyramid import Pyramid
from masktrail.propagation.belief import Estimate
from masktrail.propagation.departure import Labelled, anchors_for, set_out
from masktrail.propagation.follower import Follower
from masktrail.propagation.keyframes import Cast, Keyframe
from masktrail.propagation.newcomers.numbering import is_new
from masktrail.propagation.plan import BACKWARD, FORWARD, Departure, Span, checkpoint_name
from masktrail.propagation.stages import Stages, follower_for
from masktrail.propagation.storage import load_tracks, save_tracks
from masktrail.propagation.sweep import sweep
from masktrail.propagation.track import Track, view_of_belief
from masktrail.settings import Settings

Visits = Generator[tuple[Image, Estimate], None, None]


class Sweeper:
    """Serves one span. Close it to stop its threads."""

    def __init__(
        self, source: FrameSource, span: Span, settings: Settings, checkpoints: Path
    ) -> None:
        self._source, self._span, self._settings = source, span, settings
        self._checkpoints = checkpoints
        self._workers = ThreadPoolExecutor(os.cpu_count(), "masktrail-label")
        self._ends: dict[int, Labelled] = {}

    def close(self) -> None:
        self._workers.shutdown()

    def labelled(self, index: int, keyframe: Keyframe) -> Labelled:
        labelled = self._ends.get(index) or Labelled.of(self._source.frame(index), keyframe)
        if index in (self._span.start, self._span.stop):
            self._ends[index] = labelled
        return labelled

    def visits(self, departure: Departure, last: int | None) -> Visits:
        """Each frame from the keyframe to `last`, or to the video's end, with its estimate."""
        follower = self._follower(self._arriving_tracks(departure), self._span.cast)
        at = self.labelled(departure.index, departure.keyframe)
        set_out(follower, at)
        yield at.frame.pixels, follower.estimate()
        origins = ((k, self.labelled(*origin)) for k, origin in departure.origins.items())
        anchors = anchors_for(origins, self._span.cast, self._settings)
        stages = Stages(
            follower, at.frame, departure.index, self._search_direction(departure, last)
        )
        for step, estimate in sweep(stages, anchors, at.frame, self._after(departure.index, last)):
            yield step.frame.pixels, estimate
        if (
            last is not None
            and (name := checkpoint_name(departure, last)) in self._span.checkpoints
        ):
            self._checkpoints.mkdir(exist_ok=True)
            save_tracks(self._checkpoints / name, follower.tracks)

    def retrace(self, estimate: Estimate, labels: Collection[int], first: int, last: int) -> Visits:
        """Follow whatever `estimate` took for `labels` on frame `first`, as far as `last`."""
        frame = Pyramid(self._source.frame(first))
        follower = self._follower({}, self._span.cast._replace(whole_scene=False))
        for label in labels:
            follower.start(label, view_of_belief(frame, estimate.beliefs[label], follower.cells))
        yield frame.pixels, follower.estimate()
        for step, found in sweep(
            Stages(follower, frame, first), None, frame, self._after(first, last)
        ):
            yield step.frame.pixels, found

    def _follower(self, tracks: dict[int, Track], cast: Cast) -> Follower:
        return follower_for(tracks, cast, self._settings, self._workers)

    def _search_direction(self, departure: Departure, last: int | None) -> int:
        """New objects are sought once on each frame: backward only before the first keyframe."""
        if last is None or last > departure.index:
            return FORWARD
        return BACKWARD if departure is self._span.backward and not self._span.forward else 0

    def _after(self, index: int, last: int | None) -> Frames:
        if last is not None and last < index:
            return self._source.reversed_frames(last, index)
        return self._source.frames(index + 1, None if last is None else last + 1)

    def _arriving_tracks(self, departure: Departure) -> dict[int, Track]:
        """The tracks that pass through a keyframe. Missing checkpoints are made, furthest first."""
        if departure.feeder is None:
            return {}
        missing, link = [], departure
        while link.feeder and not is_zipfile(self._checkpoint(link.feeder, link.index)):
            missing.append((link.feeder, link.index))
            link = link.feeder
        for feeder, arrival in reversed(missing):
            with closing(self.visits(feeder, arrival)) as visits:
                for _ in visits:
                    pass
        tracks = load_tracks(self._checkpoint(departure.feeder, departure.index))
        carried = departure.origins.keys() - departure.keyframe.ids
        return {k: track for k, track in tracks.items() if abs(k) in carried or is_new(k)}

    def _checkpoint(self, departure: Departure, arrival: int) -> Path:
        return self._checkpoints / checkpoint_name(departure, arrival)
