"""The thesis's table 7.1, and the speed of the measures."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
from clips import DATA, clips, markdown
from thesis import at_thesis_size, thesis_frames
from vos_benchmark.benchmark import benchmark

import masktrail
from masktrail.cores import usable_cores
from masktrail.metrics import ScoreSettings, TemporalSettings, score_masks, temporal_consistency

GARDEN_FRAMES = 40
"""As many as table 7.1 has."""
LEAST_CONSISTENCY, LEAST_DRIFT_SCORE = 0.999, 0.97
"""The targets for `classic` and `fast` on garden."""
LEAST_TEMPORAL_FPS, LEAST_SPEED_UP = 20, 2
TIMINGS = 3


class Trial(NamedTuple):
    name: str
    frames: list[np.ndarray]
    keyframe: np.ndarray
    truths: list[np.ndarray] | None
    divided: bool = False
    """The keyframe divides the truth's classes, so ids cannot be compared with theirs."""


def table() -> str:
    trials = list(_trials())
    for preset in ("classic", "fast"):  # Compile and load before any clock runs.
        _propagated(trials[0].frames[:3], trials[0].keyframe, preset)
    return "\n\n".join([_table_7_1(trials), _temporal_speed(trials[0]), _against_vos_benchmark()])


def _trials() -> Iterator[Trial]:
    scenes = {clip.name: clip for clip in clips("scenes")}
    garden, (cars,) = scenes["garden"], clips("motion")
    truths = [at_thesis_size(path) for path in garden.truth_files()[:GARDEN_FRAMES]]
    frames, keyframe = thesis_frames(garden, GARDEN_FRAMES), DATA / "keyframes/garden.png"
    yield Trial("garden, 40 frames, 8 labels", frames, at_thesis_size(keyframe), truths, True)
    for clip in scenes.values():
        truths = [at_thesis_size(path) for path in clip.truth_files()]
        yield Trial(clip.name, thesis_frames(clip), truths[0], truths)
    yield Trial(cars.name, thesis_frames(cars), at_thesis_size(DATA / "keyframes/cars1.png"), None)


def _table_7_1(trials: Sequence[Trial]) -> str:
    rows = []
    for trial in trials:
        for preset in ("classic", "plain", "fast"):
            started = time.perf_counter()
            forward = _propagated(trial.frames, trial.keyframe, preset)
            seconds = (time.perf_counter() - started) / len(forward)
            row = [trial.name, f"`{preset}`", *_figures(trial, forward), f"{seconds:.3f}"]
            if preset == "plain":
                rows.append([*row, "", "", ""])
                continue
            started = time.perf_counter()
            reverse = _propagated(trial.frames[::-1], forward[-1], preset)[::-1]
            seconds = (time.perf_counter() - started) / len(reverse)
            # The last mask is the same in both by construction.
            pairs = zip(reverse[:-1], forward[:-1], strict=True)
            drift = score_masks(pairs, ScoreSettings(all_frames=True))
            scores = (drift.spatial_consistency, drift.rand_index, drift.size_consistency)
            rows.append([*row, *map(_four, scores)])
            backward = ["", f"`{preset}` in reverse", *_figures(trial, reverse), f"{seconds:.3f}"]
            rows.append([*backward, "", "", ""])
        rows.append(["", "Frame 0's mask, held still", *_still(trial), "", "", "", ""])
    header = ["Clip at 352x240", "Method", "Temporal", "tqm", "Pixel accuracy", "Spatial, to truth"]
    targets = (
        f"Targets for `classic` and `fast` on garden's first {GARDEN_FRAMES} frames: temporal "
        f"consistency {LEAST_CONSISTENCY}, and {LEAST_DRIFT_SCORE} for the drift's spatial score."
    )
    drifts = ["Drift: spatial", "Drift: Rand", "Drift: size"]
    return markdown([*header, "s a frame", *drifts], rows) + "\n\n" + targets


def _propagated(frames: list[np.ndarray], keyframe: np.ndarray, preset: str) -> list[np.ndarray]:
    return [result.labels for result in masktrail.propagate(frames, {0: keyframe}, preset)]


def _still(trial: Trial) -> list[str]:
    return _figures(trial, [trial.keyframe] * len(trial.frames))


def _figures(trial: Trial, masks: list[np.ndarray]) -> list[str]:
    consistency = _four(mean(frame.score for frame in temporal_consistency(masks)))
    if trial.truths is None:
        return [consistency, "", "", ""]
    scores = score_masks(zip(masks, trial.truths, strict=True))
    by_id = ["", ""] if trial.divided else [_four(scores.tqm), f"{scores.pixel_accuracy:.3f}"]
    return [consistency, *by_id, f"{scores.spatial_consistency:.3f}"]


def _temporal_speed(garden: Trial) -> str:
    masks = {
        preset: _propagated(garden.frames, garden.keyframe, preset)
        for preset in ("classic", "fast")
    } | {"truth": garden.truths}
    rows = []
    for name, block in [*((name, 5) for name in masks), ("fast", 7)]:
        started, cpu_started = time.perf_counter(), time.process_time()
        scores = [f.score for f in temporal_consistency(masks[name], TemporalSettings(block))]
        seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_started
        speeds = (f"{len(scores) / each:.1f}" for each in (seconds, cpu))
        rows.append([name, block, _four(mean(scores)), *speeds])
    header = ["Garden's masks", "Block", "Temporal", "Frames/s", "Frames per CPU second"]
    return f"{markdown(header, rows)}\n\nTarget: {LEAST_TEMPORAL_FPS} frames/s with a block of 5."


def _against_vos_benchmark() -> str:
    """From files to scores, on the same cores. Each mask is the truth of the frame before."""
    truth, cores = DATA / "davis/truth", usable_cores()
    with tempfile.TemporaryDirectory() as masks:
        for clip in clips("davis"):
            files = clip.truth_files()
            Path(masks, clip.name).mkdir()
            for before, file in zip([files[0], *files], files, strict=False):
                shutil.copyfile(before, Path(masks, clip.name, file.name))
        scores, ours = _timed(lambda: masktrail.evaluate(masks, truth))
        (_, (j,), (f,), _), theirs = _timed(
            lambda: benchmark([str(truth)], [masks], num_processes=cores, verbose=False)
        )
    rows = [
        ["masktrail, with every other measure", f"{scores.j:.6f}", f"{scores.f:.6f}", ours],
        ["vos-benchmark", f"{j / 100:.6f}", f"{f / 100:.6f}", theirs],
    ]
    header = [f"{scores.frames} frames of `davis`, {cores} cores", "J", "F", "Frames/s"]
    speeds = [[*row[:-1], f"{scores.frames / row[-1]:.0f}"] for row in rows]
    ratio = f"{theirs / ours:.1f} times as fast. Target: {LEAST_SPEED_UP}."
    return f"{markdown(header, speeds)}\n\n{ratio}"


def _timed(work: Callable[[], object]) -> tuple:
    """The result, and the least of a few timings."""
    seconds = []
    for _ in range(TIMINGS):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return result, min(seconds)


def _four(value: float) -> str:
    return f"{value:.4f}"
