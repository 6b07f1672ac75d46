"""`masktrail propagate`."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import masktrail
from masktrail.cli import values
from masktrail.cli.summaries import print_run
from masktrail.cli.terminal import note
from masktrail.settings import PRESETS, preset_settings, read_options

Repeated = list[str] | None


def propagate(
    video: Annotated[
        Path,
        Argument(metavar="VIDEO", help="A video file, a folder of images or a multi-page TIFF."),
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="RUN", help="A new folder, or a run to correct.")
    ],
    mask: Annotated[
        Repeated,
        Option(metavar=values.MASK_FORM, help="A mask, or a folder of masks named after frames."),
    ] = None,
    box: Annotated[
        Repeated, Option(metavar=values.BOX_FORM, help="A box around an object, in pixels.")
    ] = None,
    point: Annotated[
        Repeated, Option(metavar=values.POINT_FORM, help="A point on an object; needs the model.")
    ] = None,
    not_point: Annotated[
        Repeated, Option(metavar=values.POINT_FORM, help="A point that is not on the object.")
    ] = None,
    absent: Annotated[
        Repeated, Option(metavar=values.ABSENT_FORM, help="An object that is not in a frame.")
    ] = None,
    label: Annotated[Repeated, Option(metavar=values.LABEL_FORM, help="A name for an id.")] = None,
    preset: Annotated[
        str, Option(metavar="|".join(PRESETS), help="accurate adds SAM 2.1; classic is the thesis.")
    ] = "fast",
    settings_file: Annotated[
        Path | None, Option("--settings", metavar="FILE.toml", help="Changes to the preset.")
    ] = None,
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
    a mask without one goes on the frame whose name it bears, else on frame 0. ID defaults to 1.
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
    masks = [values.parse_mask(text) for text in mask or []]
    prompts = _prompts(box or [], point or [], not_point or [])
    absences = defaultdict(set)
    for frame, absent_id in map(values.parse_absent, absent or []):
        absences[frame].add(absent_id)
    names = {
        named_id: masktrail.LabelName(name, category)
        for named_id, name, category in map(values.parse_label, label or [])
    }

    from masktrail.cli.progress import frame_progress

    with frame_progress() as progress:
        run = masktrail.propagate_to_folder(
            video,
            masks,
            output,
            settings,
            prompts=prompts,
            absent=absences,
            labels=names,
            progress=progress,
        )
    print_run(run)


def _prompts(
    boxes: list[str], points: list[str], not_points: list[str]
) -> dict[int, list["masktrail.Box | masktrail.Point"]]:
    prompts: dict[int, list[masktrail.Box | masktrail.Point]] = defaultdict(list)
    for text in boxes:
        frame, (x0, y0, x1, y1), label = values.parse_prompt(text, "--box", values.BOX_FORM)
        prompts[frame].append(masktrail.Box(x0, y0, x1, y1, label))
    for option, texts, inside in (("--point", points, True), ("--not-point", not_points, False)):
        for text in texts:
            frame, (x, y), label = values.parse_prompt(text, option, values.POINT_FORM)
            prompts[frame].append(masktrail.Point(x, y, label, inside))
    return prompts
