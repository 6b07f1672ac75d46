"""From what a user gives, such as files, arrays, boxes and absences, to checked keyframes."""

import logging
import operator
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from masktrail.arrays import Labels, unlabelled_value
from masktrail.drawing import PALETTE
from masktrail.errors import InputError
from masktrail.media import FrameSource, Legend, PathName, fit_mask, list_pictures
from masktrail.media.paints import Colour
from masktrail.propagation.keyframes import Cast, Keyframe, as_keyframe
from masktrail.propagation.prompts import Box, Point, prompt_keyframe
from masktrail.runs.record import LabelName
from masktrail.settings import Settings

logger = logging.getLogger(__name__)

GivenMask: TypeAlias = PathName | NDArray[Any] | Keyframe
Masks: TypeAlias = Mapping[int, GivenMask] | Iterable[PathName | tuple[int, GivenMask]] | PathName
"""Masks by frame number. A bare path is a mask, or a folder of masks, named after its frame."""
Prompts: TypeAlias = Mapping[int, Sequence[Box | Point]]
Absences: TypeAlias = Mapping[int, Collection[int]]


@dataclass(frozen=True)
class GatheredKeyframes:
    """Keyframes at frame size and in frame order, with where they came from."""

    keyframes: dict[int, Keyframe]
    files: list[Path]
    colours: dict[Colour, int]
    names: dict[int, LabelName] = field(default_factory=dict)
    """What annotation files call their ids."""

    @property
    def ids(self) -> set[int]:
        return {label for keyframe in self.keyframes.values() for label in keyframe.ids}


def gather_keyframes(
    source: FrameSource,
    masks: Masks,
    prompts: Prompts,
    absent: Absences,
    settings: Settings,
    originals: Callable[[Path], Path] = lambda path: path,
) -> GatheredKeyframes:
    """Read and check everything. On one frame, boxes and points are drawn over the mask.

    `originals` gives the file to read for each that is named.
    """
    given = _by_frame(masks, source)
    given |= {number: originals(mask) for number, mask in given.items() if isinstance(mask, Path)}
    numbers = sorted(map(_frame_number, {*given, *prompts, *absent}))
    if not numbers:
        raise InputError("There is nothing to follow. Give a mask, a box or a point.")
    # Only decoding can tell whether a video file has a frame.
    for number in (numbers[0], numbers[-1]):
        source.frame(number)

    files = [mask for mask in given.values() if isinstance(mask, Path)]
    legend = Legend(files, PALETTE)
    keyframes: dict[int, Keyframe] = {}
    known: set[int] = set()
    for number, mask in given.items():
        keyframes[number] = _fitted(mask, number, legend, source.size_wh, known)
        known |= keyframes[number].ids
    whole_scene = bool(known) and Cast.of(keyframes).whole_scene
    blank = Keyframe(np.full(source.size_wh[::-1], np.iinfo(np.uint8).max, np.uint8))
    for number in sorted(prompts):
        drawn = prompt_keyframe(source.frame(number), prompts[number], settings)
        # The 0 around a box is not the user's, so it must not end a whole scene.
        if number in given or whole_scene:
            drawn = _drawn_over(keyframes.get(number, blank), drawn)
        keyframes[number] = drawn

    known = {label for keyframe in keyframes.values() for label in keyframe.ids}
    for number in numbers:
        keyframes[number] = _without(
            keyframes.get(number, blank), number, absent.get(number, ()), known
        )
    return GatheredKeyframes({n: keyframes[n] for n in numbers}, files, legend.colours)


def _frame_number(number: int) -> int:
    try:
        return operator.index(number)
    except TypeError:
        raise InputError(f"{number!r} is not a frame number. Count frames from 0.") from None


def _by_frame(masks: Masks, source: FrameSource) -> dict[int, Path | NDArray[Any] | Keyframe]:
    """Each mask under its frame's number, in the order given."""
    entries: Iterable[Any]
    if isinstance(masks, str) or not isinstance(masks, Iterable):
        entries = [masks]
    else:
        entries = masks.items() if isinstance(masks, Mapping) else masks
    given: dict[int, Path | NDArray[Any] | Keyframe] = {}
    for entry in entries:
        if isinstance(entry, str | os.PathLike):
            placed = _placed_by_name(Path(entry), source)
        elif isinstance(entry, tuple) and len(entry) == 2:
            placed = [entry]
        else:
            raise InputError("A mask needs a frame number. Give masks as {frame: mask}.")
        for number, mask in placed:
            if _frame_number(number) in given:
                raise InputError(
                    f"Frame {number} has two masks. Give each mask its own frame, as FRAME=PATH."
                )
            given[int(number)] = Path(mask) if isinstance(mask, str | os.PathLike) else mask
    return given


def _placed_by_name(path: Path, source: FrameSource) -> list[tuple[int, Any]]:
    if not path.is_dir():
        number = source.frame_named(path.stem)
        if number is None and path.stem.isdecimal() and int(path.stem):
            logger.warning("No frame is named %s, so %s goes on frame 0.", path.stem, path)
        return [(number or 0, path)]
    placed = []
    for name, file in list_pictures(path).items():
        number = source.frame_named(name)
        if number is None:
            raise InputError(
                f"{file} is not named after a frame. In a folder of masks, "
                f"the first frame's is {source.frame_name(0)}.png."
            )
        placed.append((number, file))
    return placed


def _fitted(
    mask: Path | NDArray[Any] | Keyframe,
    number: int,
    legend: Legend,
    size_wh: tuple[int, int],
    known: set[int],
) -> Keyframe:
    name = str(mask) if isinstance(mask, Path) else f"The mask of frame {number}"
    keyframe = Keyframe(legend.read(mask)) if isinstance(mask, Path) else as_keyframe(mask, known)
    labels = fit_mask(keyframe.labels, size_wh, name)
    if labels is not keyframe.labels:
        logger.warning(
            "%s is %dx%d: scaled to %dx%d.", name, *keyframe.labels.shape[::-1], *size_wh
        )
    # A copy, because results come lazily and the caller may go on to change the array.
    return Keyframe(labels.copy(), keyframe.absent)


def _drawn_over(below: Keyframe, above: Keyframe) -> Keyframe:
    dtype = np.result_type(below.labels, above.labels)
    labels: Labels = below.labels.astype(dtype)
    labels[below.labels == unlabelled_value(below.labels)] = unlabelled_value(labels)
    objects = np.isin(above.labels, list(above.ids))
    labels[objects] = above.labels[objects]
    return Keyframe(labels, below.absent - above.ids)


def _without(keyframe: Keyframe, number: int, ids: Collection[int], known: set[int]) -> Keyframe:
    if not isinstance(ids, Collection):
        raise InputError(f"The ids absent on frame {number} are {ids!r}. Give a list of ids.")
    for label in (*keyframe.absent, *ids):
        if label not in known:
            raise InputError(
                f"Id {label} is absent on frame {number}, but no keyframe holds it. "
                f"Choose from: {', '.join(map(str, sorted(known))) or 'none'}."
            )
        if label in keyframe.ids:
            raise InputError(
                f"Id {label} is absent on frame {number}, but that frame's mask holds it. "
                "Erase it there."
            )
    return Keyframe(keyframe.labels, keyframe.absent | frozenset(map(int, ids)))
