"""Choosing the reader for what a user gives as a mask."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from masktrail.errors import InputError
from masktrail.formats.coco import ANNOTATIONS_FOLDER
from masktrail.formats.cvat import CLASS_FOLDER
from masktrail.formats.reading.bundle import open_bundle
from masktrail.formats.reading.coco import coco_sheets, is_coco
from masktrail.formats.reading.cvat import cvat_sheets
from masktrail.formats.reading.fields import parse_json
from masktrail.formats.reading.labelme import is_labelme, labelme_sheet
from masktrail.formats.reading.sheets import Sheet
from masktrail.media.pictures import readable
from masktrail.media.stills import natural_key


@contextmanager
def open_sheets(path: Path) -> Iterator[list[Sheet] | None]:
    """The frames of an annotation file or folder. None for a picture, or a folder of them."""
    suffix = path.suffix.lower()
    if (suffix == ".zip" and path.is_file()) or (path / CLASS_FOLDER).is_dir():
        with open_bundle(path) as bundle:
            yield cvat_sheets(bundle, path)
    elif path.is_dir():
        yield _folder_sheets(path) or None
    else:
        yield _file_sheets(path) if suffix == ".json" else None


def _file_sheets(path: Path) -> list[Sheet]:
    document = _load(path)
    if is_labelme(document):
        return [labelme_sheet(document, path)]
    if is_coco(document):
        return coco_sheets(document, path)
    raise InputError(
        f'{path} is neither LabelMe JSON, with "shapes", nor COCO JSON, with "images", '
        '"annotations" and "categories". Export one of those.'
    )


def _folder_sheets(folder: Path) -> list[Sheet]:
    documents = ((_load(path), path) for path in _json_files(folder))
    if sheets := [labelme_sheet(fields, path) for fields, path in documents if is_labelme(fields)]:
        return sheets
    documents = ((_load(path), path) for path in _json_files(folder / ANNOTATIONS_FOLDER))
    return [s for fields, path in documents if is_coco(fields) for s in coco_sheets(fields, path)]


def _json_files(folder: Path) -> list[Path]:
    files = (path for path in folder.glob("[!.]*") if path.suffix.lower() == ".json")
    return sorted(files, key=lambda path: natural_key(path.stem))


def _load(path: Path) -> Any:
    with readable(path):
        data = path.read_bytes()
    return parse_json(data, path)
