"""`masktrail explain`."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import masktrail
from masktrail.cli.terminal import say
from masktrail.occlusion.settings import OcclusionSettings
from masktrail.settings import read_options


def explain(
    video: Annotated[Path, Argument(metavar="VIDEO", help="The video that the masks are of.")],
    masks: Annotated[Path, Argument(metavar="MASKS", help="A run, or any tool's folder of masks.")],
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="DIR", help="A new folder, or an explanation to replace."),
    ],
    reference: Annotated[
        int | None,
        Option(metavar="FRAME", help="Measure changes against this frame, not the first."),
    ] = None,
    settings: Annotated[
        Path | None, Option(metavar="FILE.toml", help="Changes to the thresholds.")
    ] = None,
) -> None:
    """Find who is in front of whom, what is hidden and what has come into sight."""
    chosen = read_options(settings, OcclusionSettings()) if settings else None

    from masktrail.cli.progress import frame_progress

    with frame_progress() as progress:
        found = masktrail.explain(
            video, masks, output, chosen, reference=reference, progress=progress
        )
    hides = defaultdict(set)
    for spell in found.in_front:
        hides[spell.front].add(spell.behind)
    say(f"{len(found.frames)} frames explained in {found.folder}")
    for front, behind in sorted(hides.items()):
        say(f"{front} passes in front of {', '.join(map(str, sorted(behind)))}")
    if not hides:
        say("No segment is seen to pass in front of another.")
    say(f"Video: {found.video}")
