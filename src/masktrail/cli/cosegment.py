"""`masktrail cosegment`."""

from dataclasses import replace
from typing import Annotated

from typer import Option

import masktrail
from masktrail.cli import labelling
from masktrail.cli.summaries import print_run
from masktrail.cosegmentation.settings import CosegmentSettings
from masktrail.settings import FrameRange, read_options


def cosegment(
    video: labelling.Video,
    output: labelling.Output,
    mask: labelling.Masks = None,
    box: labelling.Boxes = None,
    absent: labelling.Absences = None,
    label: labelling.Names = None,
    start: labelling.Start = 0,
    end: labelling.End = None,
    step: labelling.Step = 1,
    published: Annotated[
        bool, Option("--published", help="The paper's method alone, without our additions.")
    ] = False,
    motion_only: Annotated[
        bool, Option("--motion-only", help="The paper's ablation: choose by motion alone.")
    ] = False,
    settings_file: labelling.SettingsFile = None,
) -> None:
    """Find labelled objects by their look, across jumps, time lapses or stills.

    Masks, boxes and frames are given as for propagate.
    """
    settings = CosegmentSettings()
    if settings_file:
        settings = read_options(settings_file, settings)
    settings = replace(
        settings,
        published=published or settings.published,
        motion_only=motion_only or settings.motion_only,
    )
    arguments = labelling.job_arguments(FrameRange(start, end, step), mask, absent, label, box)

    from masktrail.cli.progress import frame_progress

    with frame_progress() as progress:
        run = masktrail.cosegment_to_folder(
            video, folder=output, settings=settings, progress=progress, **arguments
        )
    print_run(run)
