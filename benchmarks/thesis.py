"""`classic` against `plain`, what each cue and stage adds, and the speed of `classic`."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
from clips import DATA, Clip, clips, markdown
from PIL import Image

import masktrail
from masktrail.metrics import score_masks, temporal_consistency

THESIS_SIZE = (352, 240)
THESIS_FRAMES = 50
"""As many frames of garden as the thesis labels."""

FAST, CLASSIC, PLAIN = map(masktrail.preset_settings, ("fast", "classic", "plain"))


def _with_energy(settings: masktrail.Settings, **changes: object) -> masktrail.Settings:
    return replace(settings, energy=replace(settings.energy, **changes))


ENERGY_ONLY = replace(CLASSIC, new_objects=False, refine=False, merge=False)
TO_CLASSIC = {
    "Colour alone": _with_energy(PLAIN, theta_colour=1, theta_texture=0, theta_pair=0),
    "+ texture": _with_energy(PLAIN, theta_pair=0),
    "+ pairwise term = `plain`": PLAIN,
    "+ displacement constraint": _with_energy(ENERGY_ONLY, use_cliques=False),
    "+ cliques": ENERGY_ONLY,
    "+ new objects": replace(CLASSIC, refine=False, merge=False),
    "+ rigid refinement": replace(CLASSIC, merge=False),
    "+ merging = `classic`": CLASSIC,
}
TO_FAST = {
    "Fused cues alone": replace(FAST, new_objects=False),
    "+ new objects = `fast`": FAST,
    "`fast` with rigid refinement": replace(FAST, refine=True),
    "`fast --merge`": replace(FAST, merge=True),
}


class Figures(NamedTuple):
    accuracy: float
    consistency: float
    cpu_seconds: float
    """Per frame."""


def table() -> str:
    frames, keyframe = _thesis_garden()
    for settings in (FAST, CLASSIC):  # Compile and load before any clock runs.
        list(masktrail.propagate(frames[:3], {0: keyframe}, settings))
    started, cpu_started = time.perf_counter(), time.process_time()
    count = sum(1 for _ in masktrail.propagate(frames, {0: keyframe}, CLASSIC))
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    speed = (
        f"`classic` on garden at 352x240 with eight labels: {count / seconds:.1f} frames/s, "
        f"{1000 * cpu_seconds / count:.0f} ms of CPU a frame."
    )
    return "\n\n".join([_compared(TO_CLASSIC), _compared(TO_FAST), speed])


def thesis_frames(clip: Clip, count: int | None = None) -> list[np.ndarray]:
    files = clip.frame_files()[:count]
    return [np.array(Image.open(path).convert("RGB").resize(THESIS_SIZE)) for path in files]


def at_thesis_size(mask: Path) -> np.ndarray:
    return np.array(Image.open(mask).resize(THESIS_SIZE, Image.Resampling.NEAREST))


def _thesis_garden() -> tuple[list[np.ndarray], np.ndarray]:
    garden = next(clip for clip in clips("scenes") if clip.name == "garden")
    return thesis_frames(garden, THESIS_FRAMES), at_thesis_size(DATA / "keyframes/garden.png")


def _compared(variants: Mapping[str, masktrail.Settings]) -> str:
    scenes = clips("scenes")
    rows = []
    for name, settings in variants.items():
        accuracy, consistency, cpu = zip(
            *(_figures(clip, settings) for clip in scenes), strict=True
        )
        rows.append(
            [
                name,
                *(f"{value:.3f}" for value in (mean(accuracy), *accuracy)),
                *(f"{value:.4f}" for value in consistency),
                f"{1000 * mean(cpu):.0f}",
            ]
        )
    names = [clip.name for clip in scenes]
    consistencies = [f"Consistency, {name}" for name in names]
    return markdown(["Settings", "Pixel accuracy", *names, *consistencies, "CPU ms a frame"], rows)


def _figures(clip: Clip, settings: masktrail.Settings) -> Figures:
    truths = clip.truths()
    started = time.process_time()
    masks = [result.labels for result in masktrail.propagate(clip.frames, {0: truths[0]}, settings)]
    cpu_seconds = (time.process_time() - started) / len(masks)
    return Figures(
        score_masks(zip(masks, truths, strict=True)).pixel_accuracy,
        mean(frame.score for frame in temporal_consistency(masks)),
        cpu_seconds,
    )
