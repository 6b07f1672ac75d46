"""The last step for every frame, which needs them in order: final ids, the cut, and merges."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from masktrail.arrays import Image
from masktrail.propagation.belief import Estimate
from masktrail.propagation.departure import Labelled
from masktrail.propagation.keyframes import Cast, Keyframe
from masktrail.propagation.labelling import frame_result, keyframe_result
from masktrail.propagation.merger import MergeWatch, final_ids, merged_result
from masktrail.propagation.newcomers.numbering import Numbering
from masktrail.propagation.result import FrameResult, Merge, NewObject
from masktrail.settings import Settings


class Ledger:
    """Keeps the ids of one video. `new_objects` and `merges` are from frames that it will not see.

    Those two lists are all that it carries past a keyframe, so it can take up a run at any span.
    """

    def __init__(
        self,
        keyframes: Mapping[int, Keyframe],
        settings: Settings,
        new_objects: Iterable[NewObject] = (),
        merges: Iterable[Merge] = (),
    ) -> None:
        self._keyframes, self._settings = keyframes, settings
        self._cast = Cast.of(keyframes)
        self._numbering = Numbering(self._cast, new_objects)
        self.merges = list(merges)
        self._watch = MergeWatch(settings)

    def result(
        self, index: int, frame: Image, estimate: Estimate, at: Labelled | None = None
    ) -> FrameResult:
        """The next frame's result. `at` is its keyframe, if it has one."""
        estimate, new_objects = self._numbering.numbered(index, estimate)
        cast = self._cast._replace(largest_new_id=max(estimate.beliefs, default=0))
        if at:
            result = keyframe_result(index, at, estimate, cast, self._settings)
        else:
            result = frame_result(index, frame, estimate, cast, self._settings)
        result = replace(result, new_objects=new_objects)
        if not self._settings.merge:
            return result
        if at or estimate.cut:
            self.forget_shapes()
        return self._merged(frame, result)

    def forget_shapes(self) -> None:
        """Let no later merge depend on the frames so far."""
        self._watch = MergeWatch(self._settings)

    def _merged(self, frame: Image, result: FrameResult) -> FrameResult:
        into = final_ids(merge for merge in self.merges if self._holds(merge, result.index))
        result = merged_result(result, into)
        merges: list[Merge] = []
        for smaller, larger in self._watch.see(frame, result.labels, into).items():
            larger = final_ids(merges).get(larger, larger)
            # The user's ids come before all new ones, and a new id gives way to any before it.
            if larger > smaller and larger not in self._cast.rank:
                smaller, larger = larger, smaller
            merges.append(Merge(result.index, kept=larger, absorbed=smaller))
        self.merges += merges
        return replace(merged_result(result, final_ids(merges)), merges=tuple(merges))

    def _holds(self, merge: Merge, index: int) -> bool:
        """Going forward only, a later keyframe that holds the absorbed id parts the two again."""
        return self._settings.merge_earlier or not any(
            merge.frame < at <= index and merge.absorbed in keyframe.ids
            for at, keyframe in self._keyframes.items()
        )
