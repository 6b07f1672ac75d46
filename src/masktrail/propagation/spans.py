"""The labels of a span, from the keyframes at one end of it or at both."""

from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path

from masktrail.media.source import FrameSource
from masktrail.motion.pyramid import Pyramid
from masktrail.propagation.ledger import Ledger
from masktrail.propagation.plan import Span
from masktrail.propagation.result import FrameResult
from masktrail.propagation.step import measure_step
from masktrail.propagation.sweeper import Sweeper, is_waypoint
from masktrail.propagation.two_sided import spooled_visits
from masktrail.settings import Settings


def propagate_span(
    source: FrameSource,
    span: Span,
    settings: Settings,
    checkpoints: Path,
    ledger: Ledger,
    pulse: Callable[[], None] = lambda: None,
) -> Generator[FrameResult, None, None]:
    """The span's results in frame order.

    Tracks that pass through a keyframe are kept in the folder `checkpoints`, which spares other
    spans the way there. The folder may serve only one source and one set of settings.
    `ledger` must know the new objects and merges of all earlier spans. `pulse` is called
    for each frame that is swept without giving a result yet.
    """
    with closing(Sweeper(source, span, settings, checkpoints, pulse)) as sweeper:
        first = span.start
        if span.forward and span.waypoint is not None:
            visits, first = sweeper.resumed_visits(span.forward, span.waypoint), span.waypoint + 1
        elif span.forward and not span.backward:
            visits = sweeper.visits(span.forward, None)
        else:
            visits = spooled_visits(source, span, sweeper)
        with closing(visits):
            for index, (frame, estimate) in enumerate(visits, first):
                if is_waypoint(span.start, index - 1):
                    ledger.forget_shapes()
                if span.forward and index == span.start:
                    at = sweeper.labelled(index, span.forward.keyframe)
                    cut = index > 0 and measure_step(at.frame, Pyramid(source.frame(index - 1))).cut
                    yield ledger.result(index, frame, estimate._replace(cut=cut), at)
                else:
                    yield ledger.result(index, frame, estimate)
