"""A VP9 cut-out, for the web."""

from contextlib import closing
from pathlib import Path

from masktrail.formats.clips import Clip
from masktrail.formats.pictures.cutouts import cut_outs, with_alpha
from masktrail.formats.pictures.output import Output
from masktrail.media.encodings import VP9_WITH_ALPHA

SUFFIXES = (".webm",)


def write(clip: Clip, path: Path) -> None:
    with closing(clip.run.open_source()) as source:
        pictures = (with_alpha(one, source.white) for one in cut_outs(clip, source))
        output = Output(path, clip, source, source.colour_tags)
        output.write_video(pictures, VP9_WITH_ALPHA)
