"""The options with which `propagate` and `cosegment` are given labels and frames."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import masktrail
from masktrail.cli import values
from masktrail.settings import FrameRange

Repeated = list[str] | None

Video = Annotated[
    Path, Argument(metavar="VIDEO", help="A video file, a folder of images or a multi-page TIFF.")
]
Output = Annotated[
    Path, Option("--output", "-o", metavar="RUN", help="A new folder, or a run to correct.")
]
Masks = Annotated[
    Repeated,
    Option(
        metavar=values.MASK_FORM,
        help="A mask, a folder of masks named after frames, or a LabelMe, COCO or CVAT file.",
    ),
]
Boxes = Annotated[
    Repeated, Option(metavar=values.BOX_FORM, help="A box around an object, in pixels.")
]
Absences = Annotated[
    Repeated, Option(metavar=values.ABSENT_FORM, help="An object that is not in a frame.")
]
Names = Annotated[Repeated, Option(metavar=values.LABEL_FORM, help="A name for an id.")]
SettingsFile = Annotated[
    Path | None, Option("--settings", metavar="FILE.toml", help="Changes to the settings.")
]
Start = Annotated[int, Option(min=0, metavar="FRAME", help="The first frame to give a mask.")]
End = Annotated[int | None, Option(min=0, metavar="FRAME", help="The last frame to give a mask.")]
Step = Annotated[int, Option(min=1, metavar="N", help="Take every Nth frame.")]


def job_arguments(
    frames: FrameRange,
    masks: Repeated,
    absent: Repeated,
    names: Repeated,
    boxes: Repeated,
    points: Repeated = None,
    not_points: Repeated = None,
) -> dict[str, Any]:
    """The options' texts as a job's keyword arguments."""
    absences = defaultdict(set)
    for frame, label in map(values.parse_absent, absent or []):
        absences[frame].add(label)
    return {
        "masks": [values.parse_mask(text) for text in masks or []],
        "prompts": _prompts(frames.start, boxes or [], points or [], not_points or []),
        "absent": absences,
        "labels": {
            label: masktrail.LabelName(name, category)
            for label, name, category in map(values.parse_label, names or [])
        },
        "frames": frames,
    }


def _prompts(
    first: int, boxes: list[str], points: list[str], not_points: list[str]
) -> dict[int, list["masktrail.Box | masktrail.Point"]]:
    prompts: dict[int, list[masktrail.Box | masktrail.Point]] = defaultdict(list)
    for text in boxes:
        frame, (x0, y0, x1, y1), label = values.parse_prompt(text, "--box", values.BOX_FORM, first)
        prompts[frame].append(masktrail.Box(x0, y0, x1, y1, label))
    for option, texts, inside in (("--point", points, True), ("--not-point", not_points, False)):
        for text in texts:
            frame, (x, y), label = values.parse_prompt(text, option, values.POINT_FORM, first)
            prompts[frame].append(masktrail.Point(x, y, label, inside))
    return prompts
