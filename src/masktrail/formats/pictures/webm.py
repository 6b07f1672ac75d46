"""A VP9 cut-out, for the web."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from masktrail.formats.options import ExportOptions
from masktrail.formats.pictures.cutouts import cut_outs, with_alpha
from masktrail.formats.pictures.output import Output
from masktrail.media.encodings import VP9_WITH_ALPHA
from masktrail.runs.stored import StoredRun

SUFFIXES = (".webm",)


def write(run: StoredRun, path: Path, options: ExportOptions, progress: Callable[[], None]) -> None:
    with closing(run.open_source()) as source:
        pictures = (with_alpha(one, source.white) for one in cut_outs(run, source, options))
        output = Output(path, run.record, source, source.colour_tags, progress)
        output.write_video(pictures, VP9_WITH_ALPHA, options.fps)
