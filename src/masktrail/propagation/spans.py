"""The labels of a span, from the keyframes at one end of it or at both."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from masktrail.media.source import FrameSource
from masktrail.motion.pyramid import Pyramid
from masktrail.propagation.labelling import frame_result, keyframe_result
from masktrail.propagation.newcomers.numbering import Numbering
from masktrail.propagation.plan import Span
from masktrail.propagation.result import FrameResult
from masktrail.propagation.step import measure_step
from masktrail.propagation.sweeper import Sweeper
from masktrail.propagation.two_sided import spooled_visits
from masktrail.settings import Settings


def propagate_span(
    source: FrameSource, span: Span, settings: Settings, checkpoints: Path, numbering: Numbering
) -> Generator[FrameResult, None, None]:
    """The span's results in frame order.

    Tracks that pass through a keyframe are kept in the folder `checkpoints`, which spares other
    spans the way there. The folder may serve only one source and one set of settings.
    `numbering` must have seen the new objects of all earlier spans.
    """
    with closing(Sweeper(source, span, settings, checkpoints)) as sweeper:
        if span.forward and not span.backward:
            visits = sweeper.visits(span.forward, None)
        else:
            visits = spooled_visits(source, span, sweeper)
        with closing(visits):
            for index, (frame, provisional) in enumerate(visits, span.start):
                estimate, new_objects = numbering.numbered(provisional)
                cast = numbering.cast()
                if span.forward and index == span.start:
                    at = sweeper.labelled(index, span.forward.keyframe)
                    cut = index > 0 and measure_step(at.frame, Pyramid(source.frame(index - 1))).cut
                    result = keyframe_result(index, at, estimate._replace(cut=cut), cast, settings)
                else:
                    result = frame_result(index, frame, estimate, cast, settings)
                yield replace(result, new_objects=new_objects)
