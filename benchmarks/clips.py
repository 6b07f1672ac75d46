"""The real clips, and running a method on one from files to files."""

import os
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import masktrail

DATA = Path(os.environ.get("MASKTRAIL_DATA", Path(__file__).resolve().parents[2] / "shared/data"))


class Clip(NamedTuple):
    name: str
    frames: Path
    truth: Path

    def frame_files(self) -> list[Path]:
        return sorted(self.frames.iterdir())

    def truth_files(self) -> list[Path]:
        return sorted(self.truth.iterdir())

    def truths(self) -> list[np.ndarray]:
        return [np.array(Image.open(path)) for path in self.truth_files()]


class Outcome(NamedTuple):
    scores: masktrail.Scores
    seconds: float


Method = Callable[[Clip, Path], object]
"""Reads a clip and its first truth, and writes a mask for each frame into a folder."""


def clips(collection: str) -> list[Clip]:
    folders = sorted((DATA / collection / "frames").iterdir())
    return [Clip(f.name, f, DATA / collection / "truth" / f.name) for f in folders]


def ours(preset: str | masktrail.Settings) -> Method:
    def method(clip: Clip, output: Path) -> object:
        return masktrail.propagate_to_folder(
            clip.frames, {0: clip.truth_files()[0]}, output, preset
        )

    return method


def measure(method: Method, clip: Clip) -> Outcome:
    with tempfile.TemporaryDirectory() as output:
        start = time.perf_counter()
        method(clip, Path(output))
        seconds = time.perf_counter() - start
        return Outcome(masktrail.evaluate(output, clip.truth), seconds)


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
