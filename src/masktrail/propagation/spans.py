"""The labels of a span, from the keyframes at one end of it or at both."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from masktrail.media.background import prefetch
from masktrail.media.source import FrameSource
from masktrail.motion.pyramid import Pyramid
from masktrail.propagation.belief import Estimate
from masktrail.propagation.blending import blend_estimates, erase
from masktrail.propagation.labelling import frame_result, keyframe_result
from masktrail.propagation.plan import Departure, Span
from masktrail.propagation.result import FrameResult
from masktrail.propagation.step import measure_step
from masktrail.propagation.storage import Spool
from masktrail.propagation.sweep import READ_AHEAD
from masktrail.propagation.sweeper import Sweeper, Visits
from masktrail.settings import Settings


def propagate_span(
    source: FrameSource, span: Span, settings: Settings, checkpoints: Path
) -> Generator[FrameResult, None, None]:
    """The span's results in frame order.

    Tracks that pass through a keyframe are kept in the folder `checkpoints`, which spares other
    spans the way there. The folder may serve only one source and one set of settings.
    """
    with closing(Sweeper(source, span, settings, checkpoints)) as sweeper:
        if span.forward and not span.backward:
            visits = sweeper.visits(span.forward, None)
        else:
            visits = _spooled_visits(source, span, sweeper)
        with closing(visits):
            for index, (frame, estimate) in enumerate(visits, span.start):
                if span.forward and index == span.start:
                    at = sweeper.labelled(index, span.forward.keyframe)
                    cut = index > 0 and measure_step(at.frame, Pyramid(source.frame(index - 1))).cut
                    yield keyframe_result(
                        index, at, estimate._replace(cut=cut), span.cast, settings
                    )
                else:
                    yield frame_result(index, frame, estimate, span.cast, settings)


def _spooled_visits(source: FrameSource, span: Span, sweeper: Sweeper) -> Visits:
    """Sweep to disk from the keyframe ahead, and from the one behind if there is one."""
    start, forward, backward = span.start, span.forward, span.backward
    assert backward
    stop = backward.index
    with ExitStack() as stack:
        from_ahead, from_behind, false_ahead, false_behind = (
            stack.enter_context(closing(Spool())) for _ in range(4)
        )
        if forward:
            _fill(
                (from_ahead, sweeper.visits(backward, start)),
                (from_behind, sweeper.visits(forward, stop)),
            )
            # What a sweep wrongly brought to a keyframe is followed back, to erase it on the way.
            if denied := _denied(from_behind, backward):
                _fill((false_ahead, sweeper.retrace(from_behind[-1], denied, stop, start)))
            if denied := _denied(from_ahead, forward):
                _fill((false_behind, sweeper.retrace(from_ahead[-1], denied, start, stop)))
        else:
            _fill((from_ahead, sweeper.visits(backward, start)))

        def estimates() -> Iterator[Estimate]:
            cut = False
            for index in range(start, stop):
                # Seen from ahead, a cut shows on the frame before it.
                estimate, cut = (
                    from_ahead[stop - index]._replace(cut=cut),
                    from_ahead[stop - index].cut,
                )
                if from_behind:
                    estimate = blend_estimates(from_behind[index - start], estimate)
                if false_ahead:
                    estimate = erase(estimate, false_ahead[stop - index])
                if false_behind:
                    estimate = erase(estimate, false_behind[index - start])
                yield estimate

        frames = stack.enter_context(closing(prefetch(source.frames(start, stop), READ_AHEAD)))
        yield from zip(frames, estimates(), strict=True)


def _fill(*jobs: tuple[Spool, Visits]) -> None:
    """Sweeps of one length advance in turn, so that their threads work side by side."""
    with ExitStack() as stack:
        for visits in zip(*(stack.enter_context(closing(v)) for _, v in jobs), strict=True):
            for (spool, _), (_, estimate) in zip(jobs, visits, strict=True):
                spool.append(estimate)


def _denied(spool: Spool, arrival: Departure) -> list[int]:
    beliefs = spool[-1].beliefs.items()
    return [k for k, belief in beliefs if arrival.keyframe.denies(k) and belief.log_odds.max() > 0]
