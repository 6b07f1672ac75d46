"""A ProRes 4444 cut-out, for editing and compositing programs."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from masktrail.formats.options import ExportOptions
from masktrail.formats.pictures.cutouts import cut_outs, with_alpha
from masktrail.formats.pictures.output import Output
from masktrail.media.colour_tags import SDR, UNTAGGED
from masktrail.media.encodings import PRORES_WITH_ALPHA
from masktrail.runs.stored import StoredRun

SUFFIXES = (".mov",)


def write(run: StoredRun, path: Path, options: ExportOptions, progress: Callable[[], None]) -> None:
    with closing(run.open_source()) as source:
        # Those programs take any ProRes for BT.709 unless it says otherwise.
        tags = SDR if source.colour_tags == UNTAGGED else source.colour_tags
        pictures = (with_alpha(one, source.white) for one in cut_outs(run, source, options))
        output = Output(path, run.record, source, tags, progress)
        output.write_video(pictures, PRORES_WITH_ALPHA, options.fps)
