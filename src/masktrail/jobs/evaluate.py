"""Scoring a folder of masks against the truth."""

import logging
from collections.abc import Iterator
from pathlib import Path

from masktrail.arrays import Labels
from masktrail.drawing import PALETTE
from masktrail.errors import InputError
from masktrail.media import Legend, PathName, fit_mask, list_pictures
from masktrail.metrics import Scores, score_masks
from masktrail.runs.record import MASKS_FOLDER, read_record

logger = logging.getLogger(__name__)


def evaluate(masks: PathName, truth: PathName) -> Scores:
    """Score masks against the true ones of the same names. Each is a run or a folder of masks.

    Every true mask needs a partner. Frames that have no true mask are left out.
    """
    predicted_files, true_files = _mask_files(Path(masks)), _mask_files(Path(truth))
    if missing := [name for name in true_files if name not in predicted_files]:
        raise InputError(
            f"{masks} has no mask for {len(missing)} of the {len(true_files)} in {truth}, "
            f"the first being {missing[0]}. Masks are paired by name."
        )
    return score_masks(
        _pairs([predicted_files[name] for name in true_files], [*true_files.values()])
    )


def _mask_files(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give a run or a folder of masks.")
    record = read_record(folder)
    if record is None:
        return list_pictures(folder)
    if not record.complete:
        raise InputError(f"The run in {folder} is unfinished. Repeat the command that began it.")
    return {frame.name: folder / MASKS_FOLDER / f"{frame.name}.png" for frame in record.frames}


def _pairs(predicted_files: list[Path], true_files: list[Path]) -> Iterator[tuple[Labels, Labels]]:
    true_legend = Legend(true_files, PALETTE, one_tool=True)
    predicted_legend = Legend(predicted_files, PALETTE, true_legend.colours, one_tool=True)
    noted = False
    for predicted_file, true_file in zip(predicted_files, true_files, strict=True):
        predicted, truth = predicted_legend.read(predicted_file), true_legend.read(true_file)
        fitted = fit_mask(predicted, (truth.shape[1], truth.shape[0]), str(predicted_file))
        if fitted is not predicted and not noted:
            logger.warning("The masks are scaled to the truth's %dx%d.", *truth.shape[::-1])
            noted = True
        yield fitted, truth
