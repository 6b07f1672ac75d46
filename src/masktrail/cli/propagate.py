"""`masktrail propagate`."""

from dataclasses import replace
from typing import Annotated

from typer import Option

import masktrail
from masktrail.cli import labelling, values
from masktrail.cli.summaries import print_run
from masktrail.cli.terminal import note
from masktrail.settings import PRESETS, FrameRange, preset_settings, read_options


def propagate(
    video: labelling.Video,
    output: labelling.Output,
    mask: labelling.Masks = None,
    box: labelling.Boxes = None,
    point: Annotated[
        labelling.Repeated,
        Option(metavar=values.POINT_FORM, help="A point on an object; needs the model."),
    ] = None,
    not_point: Annotated[
        labelling.Repeated,
        Option(metavar=values.POINT_FORM, help="A point that is not on the object."),
    ] = None,
    absent: labelling.Absences = None,
    label: labelling.Names = None,
    start: labelling.Start = 0,
    end: labelling.End = None,
    step: labelling.Step = 1,
    preset: Annotated[
        str, Option(metavar="|".join(PRESETS), help="accurate adds SAM 2.1; classic is the thesis.")
    ] = "fast",
    settings_file: labelling.SettingsFile = None,
    new_objects: Annotated[
        bool | None,
        Option(help="Give what enters a new id. The default where no keyframe has a 0."),
    ] = None,
    merge: Annotated[
        bool, Option("--merge", help="Join ids that prove to be one thing, on every frame.")
    ] = False,
    model: Annotated[
        str | None,
        Option(metavar="NAME|FOLDER", help="The model, on the Hugging Face hub or in a folder."),
    ] = None,
    device: Annotated[
        str | None, Option(metavar="auto|cpu|cuda[:N]|mps", help="Where the model runs.")
    ] = None,
) -> None:
    """Follow labelled objects through a video.

    Repeat --mask, --box, --point, --not-point, --absent and --label as needed. FRAME counts from 0;
    a mask without one goes on the frame whose name it bears, else on the first. ID defaults to 1.
    """
    settings = preset_settings(preset)
    if settings_file:
        settings = read_options(settings_file, settings)
    if new_objects is not None:
        settings = replace(settings, new_objects=new_objects)
    if merge:
        settings = replace(settings, merge=True, merge_earlier=True)
    if settings.use_model or point or not_point:
        settings = replace(
            settings, model=model or settings.model, device=device or settings.device
        )
    elif model or device:
        note(f"Note: --preset {preset} runs no model, so --model and --device have no effect.")
    frames = FrameRange(start, end, step)
    arguments = labelling.job_arguments(frames, mask, absent, label, box, point, not_point)

    from masktrail.cli.progress import frame_progress

    with frame_progress() as progress:
        run = masktrail.propagate_to_folder(
            video, folder=output, preset=settings, progress=progress, **arguments
        )
    print_run(run)
