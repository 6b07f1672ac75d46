"""Keyframes of a few strokes, which amend what the other keyframes make of their frame."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from masktrail.arrays import Image, Labels, Mask, unlabelled_value
from masktrail.cues.colour import mixture_log_density
from masktrail.cues.histogram import colour_bins
from masktrail.errors import InputError
from masktrail.media.source import FrameSource
from masktrail.motion.pyramid import to_lab
from masktrail.propagation.completion import complete_labels
from masktrail.propagation.keyframes import Keyframe
from masktrail.propagation.labelling import fill_gaps
from masktrail.propagation.ledger import Ledger
from masktrail.propagation.plan import plan_spans
from masktrail.propagation.spans import propagate_span
from masktrail.settings import Settings

MOST_MARKED = 0.5
"""A keyframe that labels less of its frame than this is strokes."""

REACH = 0.12
"""How far from a stroke labels may change, as a share of the frame's diagonal."""


def resolve_strokes(
    source: FrameSource, keyframes: Mapping[int, Keyframe], settings: Settings
) -> dict[int, Keyframe]:
    """The keyframes, with each one of strokes made whole.

    Strokes amend the labels that come from the earlier keyframes or, failing those, from the
    later whole ones. With neither, they are left to be solved by colour alone.
    """
    resolved = dict(sorted(keyframes.items()))
    following = replace(settings, new_objects=False, merge=False)
    with TemporaryDirectory(prefix="masktrail-") as checkpoints:
        for index, keyframe in list(resolved.items()):
            if not _is_strokes(keyframe):
                continue
            basis = {at: other for at, other in resolved.items() if at < index}
            if not any(other.ids for other in basis.values()):
                basis = {at: k for at, k in resolved.items() if at > index and not _is_strokes(k)}
            if any(other.ids for other in basis.values()):
                guess = _labels_at(index, source, basis, following, Path(checkpoints))
                resolved[index] = _amended(source.frame(index), guess, keyframe)
            elif len(keyframe.ids) == 1 and 0 not in keyframe.values:
                raise InputError(
                    f"The strokes on frame {index} mark one id and nothing else, so it would fill "
                    "the frame. Add a stroke of 0 on the background."
                )
    return resolved


def _marked(keyframe: Keyframe) -> Mask:
    return np.asarray(keyframe.labels != unlabelled_value(keyframe.labels))


def _is_strokes(keyframe: Keyframe) -> bool:
    return bool(0 < _marked(keyframe).mean() < MOST_MARKED)


def _labels_at(
    index: int,
    source: FrameSource,
    keyframes: Mapping[int, Keyframe],
    settings: Settings,
    checkpoints: Path,
) -> Labels:
    span = next(s for s in reversed(plan_spans(keyframes, settings)) if s.start <= index)
    results = propagate_span(source, span, settings, checkpoints, Ledger(keyframes, settings))
    with closing(results):
        return next(result.labels for result in results if result.index == index)


def _first_guess(frame: Image, before: Labels, marks: Labels, wrong: Mask) -> Labels:
    """Open pixels go to a stroke if they look more like it than like the label that they had."""
    bins = colour_bins(to_lab(frame))
    open_ = marks == unlabelled_value(marks)
    guess: Labels = np.where(open_, before, marks).astype(marks.dtype)
    best = mixture_log_density(bins, np.isin(before, np.unique(before[open_])))
    for label in np.unique(marks[wrong]):
        density = mixture_log_density(bins, wrong & (marks == label))
        guess[open_ & (density > best)[bins]] = label
        best = np.maximum(best, density)
    return guess


def _amended(frame: Image, guess: Labels, strokes: Keyframe) -> Keyframe:
    """Only labels that a stroke overrules are solved again, and only near it."""
    whole_scene = guess.all()
    guess = guess * ~np.isin(guess, list(strokes.absent))
    guess = fill_gaps(guess) if whole_scene else guess
    labels: Labels = guess.astype(np.result_type(guess, strokes.labels))
    unlabelled, marked = unlabelled_value(labels), _marked(strokes)
    wrong = marked & (strokes.labels != guess)
    overruled = np.unique(guess[wrong]).tolist()
    distance = cv2.distanceTransform((~wrong).view(np.uint8), cv2.DIST_L2, 3)
    near = distance < REACH * np.hypot(*guess.shape)
    labels[near & np.isin(guess, overruled)] = unlabelled
    labels[marked] = strokes.labels[marked]
    labels = complete_labels(frame, labels, _first_guess(frame, guess, labels, wrong))

    spoken_for = strokes.ids.union(overruled) - {0}
    if not whole_scene:
        labels[~np.isin(labels, list(spoken_for))] = 0
    absent = strokes.absent | (spoken_for - Keyframe(labels).ids)
    # All zeros would say that the other objects are gone too.
    return Keyframe(labels if labels.any() else np.full_like(labels, unlabelled), absent)
