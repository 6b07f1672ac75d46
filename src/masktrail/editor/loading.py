"""A mask file that the user has dropped on the page."""

import struct
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from masktrail.arrays import Labels
from masktrail.drawing import PALETTE
from masktrail.editor.naming import listed_ids, listed_names, new_name
from masktrail.editor.packing import areas
from masktrail.editor.project import Project
from masktrail.errors import InputError
from masktrail.media import Legend, fit_mask
from masktrail.media.paints import WHITE
from masktrail.propagation.completion import complete_labels
from masktrail.runs.record import LabelName


def load_mask(
    project: Project, position: int, contents: bytes, name: str, active: int
) -> tuple[Labels, dict[int, LabelName]]:
    """The file's labels, and names for its new ids. A mask of just one object is `active`.

    A new paint becomes its label's colour, so it means that label in the next file too.
    """
    paints = {each.colour: k for k, each in listed_names(project).items() if each.colour}
    paints |= project.results.run.record.colours
    known = {struct.unpack("3B", bytes.fromhex(text[1:])): k for text, k in paints.items()}
    with TemporaryDirectory(prefix="masktrail-") as folder:
        path = Path(folder) / "mask"
        path.write_bytes(contents)
        try:
            legend = Legend([path], PALETTE)
            if legend.colours.keys() == {WHITE}:
                labels = legend.read(path).astype(np.uint16) * np.uint16(active)
            else:
                legend = Legend([path], PALETTE, known)
                labels = legend.read(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None
    labels = fit_mask(labels, project.clip.size_wh, name)
    labels = complete_labels(project.pictures.frame(position), labels).astype(np.uint16)
    ids = areas(labels).keys()
    if not ids:
        raise InputError(f"{name} is empty. Choose a mask that shows an object.")
    painted = {k: f"#{bytes(rgb).hex()}" for rgb, k in legend.colours.items() if len({*rgb}) > 1}
    names = {label: new_name(label) for label in ids - listed_ids(project)}
    return labels, {k: replace(n, colour=painted.get(k, n.colour)) for k, n in names.items()}
