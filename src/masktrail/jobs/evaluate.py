"""Scoring a folder of masks against the truth."""

from collections.abc import Iterator
from pathlib import Path

from masktrail.arrays import Labels
from masktrail.drawing import PALETTE
from masktrail.errors import InputError
from masktrail.jobs.masked_video import MaskFitter, mask_files
from masktrail.media import Legend, PathName
from masktrail.metrics import Scores, score_masks


def evaluate(masks: PathName, truth: PathName) -> Scores:
    """Score masks against the true ones of the same names. Each is a run or a folder of masks.

    Every true mask needs a partner. Frames that have no true mask are left out.
    """
    predicted_files, true_files = mask_files(Path(masks)), mask_files(Path(truth))
    if missing := [name for name in true_files if name not in predicted_files]:
        raise InputError(
            f"{masks} has no mask for {len(missing)} of the {len(true_files)} in {truth}, "
            f"the first being {missing[0]}. Masks are paired by name."
        )
    return score_masks(
        _pairs([predicted_files[name] for name in true_files], [*true_files.values()])
    )


def _pairs(predicted_files: list[Path], true_files: list[Path]) -> Iterator[tuple[Labels, Labels]]:
    true_legend = Legend(true_files, PALETTE, one_tool=True)
    predicted_legend = Legend(predicted_files, PALETTE, true_legend.colours, one_tool=True)
    fitter = MaskFitter("the truth's")
    for predicted_file, true_file in zip(predicted_files, true_files, strict=True):
        predicted, truth = predicted_legend.read(predicted_file), true_legend.read(true_file)
        yield fitter.fit(predicted, (truth.shape[1], truth.shape[0]), predicted_file), truth
