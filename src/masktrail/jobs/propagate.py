"""Propagation as a stream of results."""

from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from masktrail.jobs.keyframes import Absences, Masks, Prompts, gather_keyframes
from masktrail.media import FrameSource, TruncatedVideoError, Video, open_source
from masktrail.propagation.ledger import Ledger
from masktrail.propagation.merger import merged_throughout
from masktrail.propagation.plan import Span, plan_spans
from masktrail.propagation.result import FrameResult
from masktrail.propagation.spans import propagate_span
from masktrail.propagation.strokes import resolve_strokes
from masktrail.settings import Settings, preset_settings


def propagate(
    video: Video,
    masks: Masks = (),
    preset: str | Settings = "fast",
    *,
    prompts: Prompts | None = None,
    absent: Absences | None = None,
) -> Generator[FrameResult, None, None]:
    """Follow the keyframes' labels through a video, giving one result a frame, lazily and in order.

    Args:
        video: a video file, a folder of images, a multi-page TIFF or a sequence of RGB arrays.
        masks: `{frame: mask}`, where a mask is an `(H, W)` array of ids, a path or a `Keyframe`.
        preset: `"fast"`, `"accurate"`, `"classic"`, `"plain"` or a `Settings`.
        prompts: `{frame: boxes and points}`, from which keyframes are made.
        absent: `{frame: ids}` that are not in that frame.

    Raises:
        InputError: at the call, for an argument that cannot be used.
        TruncatedVideoError: after the last frame that decodes, if the video breaks off.
    """
    settings = preset_settings(preset)
    with closing(open_source(video)) as source:
        gathered = gather_keyframes(source, masks, prompts or {}, absent or {}, settings)
        keyframes = resolve_strokes(source, gathered.keyframes, settings)
        spans = plan_spans(keyframes, settings)
        return _results(source, spans, settings, Ledger(keyframes, settings))


def _results(
    source: FrameSource, spans: Sequence[Span], settings: Settings, ledger: Ledger
) -> Generator[FrameResult, None, None]:
    with closing(source), TemporaryDirectory(prefix="masktrail-") as checkpoints:
        results = _in_order(source, spans, settings, Path(checkpoints), ledger)
        yield from merged_throughout(results) if settings.merges_earlier_frames else results
        if source.truncated:
            raise TruncatedVideoError(source.path, source.count())


def _in_order(
    source: FrameSource,
    spans: Sequence[Span],
    settings: Settings,
    checkpoints: Path,
    ledger: Ledger,
) -> Generator[FrameResult, None, None]:
    for span in spans:
        yield from propagate_span(source, span, settings, checkpoints, ledger)
