"""Propagation from files to a run folder."""

import itertools
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from masktrail.errors import InputError
from masktrail.jobs.keyframes import (
    Absences,
    GatheredKeyframes,
    Masks,
    Prompts,
    gather_keyframes,
)
from masktrail.media import FrameSource, PathName, TruncatedVideoError, Video, open_source
from masktrail.media.background import write_behind
from masktrail.propagation.doubt import frames_to_correct
from masktrail.propagation.ledger import Ledger
from masktrail.propagation.plan import Span, plan_spans
from masktrail.propagation.result import FrameResult
from masktrail.propagation.spans import propagate_span
from masktrail.propagation.strokes import resolve_strokes
from masktrail.runs.claim import claim_folder
from masktrail.runs.files import RunFiles
from masktrail.runs.record import KeyframeRecord, LabelName, RunRecord, SourceRecord, SpanRecord
from masktrail.runs.writer import RunWriter
from masktrail.settings import Settings, preset_settings

Progress = Callable[[int, int | None], None]
"""Told the frames that have a mask, and the expected total if there is one."""

# Enough masks in waiting to ride out a slow write, and few enough to hold at any frame size.
WRITE_QUEUE_DEPTH = 4


@dataclass(frozen=True)
class Run:
    """A finished run."""

    folder: Path
    record: RunRecord
    reused_frames: int
    """How many masks an earlier run in the folder already had."""

    @property
    def frames_to_correct(self) -> list[int]:
        """The frames on which another keyframe would help most."""
        return frames_to_correct(
            [frame.confidence for frame in self.record.frames],
            [keyframe.index for keyframe in self.record.keyframes],
        )


def propagate_to_folder(
    video: Video,
    masks: Masks,
    folder: PathName,
    preset: str | Settings = "fast",
    *,
    prompts: Prompts | None = None,
    absent: Absences | None = None,
    labels: Mapping[int, str | LabelName] | None = None,
    progress: Progress | None = None,
) -> Run:
    """Do what `propagate` does, and write the results to a run folder.

    The folder must be new, empty or a run. In a run, only the spans whose keyframes, video or
    settings have changed are computed again. `labels` gives ids their names.

    Raises:
        InputError: before anything is written, for an argument that cannot be used.
        TruncatedVideoError: after the run is written, if the video breaks off.
    """
    folder, settings = Path(folder), preset_settings(preset)
    with closing(open_source(video)) as source, claim_folder(folder, source.path) as previous:
        originals = partial(RunFiles(folder, ()).original, previous=previous)
        gathered = gather_keyframes(source, masks, prompts or {}, absent or {}, settings, originals)
        keyframes = resolve_strokes(source, gathered.keyframes, settings)
        spans = plan_spans(keyframes, settings)
        record = _describe(folder, source, settings, gathered, labels or {})
        writer = RunWriter(folder, source, record, previous, gathered.files)
        writer.reuse([_span_record(span) for span in spans], settings)
        pending = [span for span in spans if _span_record(span) not in record.spans]
        reused_frames = len(record.frames)
        ledger = Ledger(keyframes, settings, record.new_objects, record.merges)
        with closing(_compute(source, pending, settings, writer.checkpoints, ledger)) as steps:
            # A missing model shows itself at the first step, while the old run is still whole.
            first = list(itertools.islice(steps, 1))
            writer.begin(gathered.keyframes, spans[0].checkpoints)
            _write(writer, itertools.chain(first, steps), settings, source.length_hint, progress)
    if record.truncated:
        raise TruncatedVideoError(source.path, len(record.frames))
    return Run(folder, record, reused_frames)


def _span_record(span: Span) -> SpanRecord:
    return SpanRecord(span.start, span.stop, span.fingerprint)


def _compute(
    source: FrameSource,
    spans: Sequence[Span],
    settings: Settings,
    checkpoints: Path,
    ledger: Ledger,
) -> Generator[FrameResult | SpanRecord, None, None]:
    """Each span's results, followed by the span itself to say that it is finished."""
    for span in spans:
        yield from propagate_span(source, span, settings, checkpoints, ledger)
        yield _span_record(span)


def _write(
    writer: RunWriter,
    steps: Iterable[FrameResult | SpanRecord],
    settings: Settings,
    expected_frames: int | None,
    progress: Progress | None,
) -> None:
    def store(step: FrameResult | SpanRecord) -> None:
        if isinstance(step, FrameResult):
            writer.write(step)
        else:
            writer.finish_span(step)

    done = len(writer.record.frames)
    try:
        with write_behind(store, WRITE_QUEUE_DEPTH) as submit:
            for step in steps:
                submit(step)
                if progress and isinstance(step, FrameResult):
                    done += 1
                    progress(done, expected_frames and max(expected_frames, done))
        if settings.merges_earlier_frames:
            writer.merge_earlier_frames()
        writer.record.complete = True
    finally:
        writer.save()


def _describe(
    folder: Path,
    source: FrameSource,
    settings: Settings,
    gathered: GatheredKeyframes,
    labels: Mapping[int, str | LabelName],
) -> RunRecord:
    if unknown := sorted(labels.keys() - gathered.ids - {0}):
        raise InputError(
            f"Id {unknown[0]} has a name, but no keyframe holds it. "
            f"Choose from: {', '.join(map(str, sorted(gathered.ids)))}."
        )
    return RunRecord(
        masktrail_version=version("masktrail"),
        source=SourceRecord.of(source, folder),
        settings=asdict(settings),
        keyframes=[
            KeyframeRecord(
                index,
                source.frame_name(index),
                sorted(map(int, keyframe.ids)),
                sorted(map(int, keyframe.absent)),
            )
            for index, keyframe in gathered.keyframes.items()
        ],
        labels={
            int(label): LabelName(name) if isinstance(name, str) else name
            for label, name in sorted(labels.items())
        },
        colours={f"#{bytes(colour).hex()}": label for colour, label in gathered.colours.items()},
    )
