"""A whole job on a generated clip, which needs no files and has exact truth."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from masktrail.drawing import PALETTE, overlay
from masktrail.errors import InputError
from masktrail.jobs.propagate import propagate_to_folder
from masktrail.jobs.run import Progress, Run
from masktrail.media import Legend, PathName, list_pictures
from masktrail.media.video_writer import write_video
from masktrail.metrics import Scores, score_masks
from masktrail.runs.claim import claim_folder
from masktrail.runs.record import MASKS_FOLDER, OVERLAY_FILE, write_record
from masktrail.synthetic import demo_scene

DEMO_FPS = Fraction(30)


@dataclass(frozen=True)
class Demo:
    """The demo's run, its scores against the truth, and the video that shows its masks."""

    run: Run
    scores: Scores
    overlay: Path


def demo(folder: PathName = "demo-run", *, progress: Progress | None = None) -> Demo:
    """Render a clip, propagate its first frame's truth, and score and draw the result."""
    folder = Path(folder)
    with claim_folder(folder, None) as previous:
        if previous is not None and previous.source.path is not None:
            raise InputError(f"{folder} holds the run of another video. Choose a new folder.")
    frames, truth = zip(*demo_scene(), strict=True)
    run = propagate_to_folder(frames, {0: truth[0]}, folder, progress=progress)

    with claim_folder(folder, None):
        files = list_pictures(folder / MASKS_FOLDER).values()
        masks = list(map(Legend(files, PALETTE).read, files))
        run.record.has_overlay = True
        write_record(folder, run.record)
        size_wh = (run.record.source.width, run.record.source.height)
        with write_video(folder / OVERLAY_FILE, size_wh, DEMO_FPS) as append:
            for frame, labels in zip(frames, masks, strict=True):
                append(overlay(frame, labels))
    return Demo(run, score_masks(zip(masks, truth, strict=True)), folder / OVERLAY_FILE)
