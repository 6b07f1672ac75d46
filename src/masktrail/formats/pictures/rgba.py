"""Numbered PNG cut-outs, at the source's bit depth."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from masktrail.formats.options import ExportOptions
from masktrail.formats.pictures.cutouts import cut_outs, with_alpha
from masktrail.formats.pictures.output import Output
from masktrail.runs.stored import StoredRun


def write(run: StoredRun, path: Path, options: ExportOptions, progress: Callable[[], None]) -> None:
    with closing(run.open_source()) as source:
        output = Output(path, run.record, source, source.colour_tags, progress)
        output.write_folder(map(with_alpha, cut_outs(run, source, options)))
