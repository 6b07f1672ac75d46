"""Mask files: what one holds, and writing one."""

import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL import ImageOps

from masktrail.arrays import Image, Labels, unlabelled_value
from masktrail.errors import InputError
from masktrail.media.atomic import whole_file
from masktrail.media.limits import check_label_count, check_size
from masktrail.media.paints import BLACK, WHITE, Colour, separate_paints
from masktrail.media.pictures import (
    DEEP_GREY_MODES,
    JPEG_FORMATS,
    decode_picture,
    is_deep,
    open_picture,
    readable,
)

# Share of neighbouring pixels that are equal in paint on a clear layer, and not in a cut-out.
LEAST_PAINT_EVENNESS = 0.8


@dataclass(frozen=True)
class NumberedMask:
    """An indexed or 16-bit file, whose values are ids."""

    labels: Labels
    values: frozenset[int]
    """All the values that occur, 0 and unlabelled included."""
    palette: dict[Colour, int] = field(default_factory=dict)
    """The colours in which the file shows its ids."""


@dataclass(frozen=True)
class PaintedMask:
    """A file of colours, which a `Legend` turns into ids."""

    indices: NDArray[Any]
    """`(H, W)` places in `colours`."""
    colours: list[Colour]
    exact: bool = True
    """False if the colours were estimated from a soft or lossy picture."""


def read_mask(path: Path) -> NumberedMask | PaintedMask:
    """Read a mask file of any kind, upright."""
    with readable(path), open_picture(path) as file:
        lossy = file.format in JPEG_FORMATS or (file.format == "WEBP" and _is_lossy_webp(path))
        if file.format == "TIFF" and getattr(file, "is_animated", False):
            raise InputError(f"{path} has several pages. Save the one for this frame by itself.")
        if file.mode == "RGB" and is_deep(file):
            # Pillow would keep the high bytes only, and ids lie in the low ones.
            deep = decode_picture(file, path)
            if (deep == deep[..., :1]).all():
                return _deep_mask(deep[..., 0], path)
        picture = ImageOps.exif_transpose(file)
    if picture.mode == "P":
        return _indexed_mask(picture)
    if picture.mode in DEEP_GREY_MODES:
        return _deep_mask(np.asarray(picture), path)
    if picture.mode in ("1", "L") and not picture.has_transparency_data:
        grey = picture.convert("L")
        if not any(grey.histogram()[1:-1]):
            return _black_and_white(np.asarray(grey) > 0)
    mask = _painted_mask(_on_black(np.asarray(picture.convert("RGBA"))), lossy=lossy)
    if mask is None:
        raise InputError(
            f"{path} looks like a photograph, not a mask. Paint each object in one flat colour."
        )
    check_label_count(len(set(mask.colours) - {BLACK}), path)
    return mask


def write_mask(path: Path, labels: Labels, palette: NDArray[np.uint8]) -> None:
    """Write `uint8` labels as an indexed PNG with a `(256, 3)` palette, and `uint16` as 16-bit."""
    picture = PIL.Image.fromarray(np.ascontiguousarray(labels))
    if labels.dtype == np.uint8:
        picture.putpalette(palette.tobytes())
    with whole_file(path) as partial:
        # Masks are long runs: run-length coding is both faster and smaller than the default.
        picture.save(partial, "PNG", compress_level=1, compress_type=zlib.Z_RLE)


def fit_mask(labels: Labels, size_wh: tuple[int, int], name: str) -> Labels:
    """Scale labels to `size_wh`, provided that they have its aspect ratio."""
    (height, width), (new_width, new_height) = labels.shape, size_wh
    check_size(width, height, name)
    if (width, height) == size_wh:
        return labels
    # Whoever scaled the picture rounded a side of the smaller one by up to a pixel.
    if abs(width * new_height - height * new_width) > max(width, height, *size_wh):
        raise InputError(
            f"{name} is {width}x{height}, which does not fit {new_width}x{new_height}. "
            "Give a mask of that size or aspect ratio."
        )
    scaled = cv2.resize(labels, size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
    return scaled.astype(labels.dtype, copy=False)


def _is_lossy_webp(path: Path) -> bool:
    return b"VP8L" not in path.read_bytes()


def _black_and_white(white: NDArray[np.bool_]) -> PaintedMask:
    return PaintedMask(white.view(np.uint8), [BLACK, WHITE] if white.any() else [BLACK])


def _indexed_mask(picture: PIL.Image.Image) -> NumberedMask:
    labels = np.array(picture)
    values = frozenset(np.flatnonzero(picture.histogram()).tolist())
    entries = np.reshape(picture.getpalette() or [], (-1, 3)).tolist()
    ids = sorted(values - {unlabelled_value(labels)})
    return NumberedMask(labels, values, {tuple(entries[i]): i for i in ids if i < len(entries)})


def _deep_mask(values: NDArray[Any], path: Path) -> NumberedMask | PaintedMask:
    with np.errstate(invalid="ignore"):
        labels = values.astype(np.uint16)
    if not np.array_equal(labels, values):
        raise InputError(f"{path} holds values that are not ids. Use whole numbers up to 65534.")
    if labels.max() == unlabelled_value(labels):
        # A soft matte also reaches the top of the range, by way of values that are not ids.
        matte = _painted_mask(np.dstack([(labels >> 8).astype(np.uint8)] * 3), lossy=False)
        if matte is not None and not matte.exact:
            return matte
    present = frozenset(np.flatnonzero(np.bincount(labels.ravel())).tolist())
    check_label_count(len(present - {0, unlabelled_value(labels)}), path)
    return NumberedMask(labels, present)


def _painted_mask(image: Image, *, lossy: bool) -> PaintedMask | None:
    paints = separate_paints(image, lossy=lossy)
    return None if paints is None else PaintedMask(*paints)


def _on_black(rgba: NDArray[np.uint8]) -> Image:
    """Make what is clear black, and a cut-out photograph white."""
    image, alpha = rgba[..., :3].copy(), rgba[..., 3]
    opaque = alpha > alpha.max() // 2
    if opaque.all():
        return image
    neighbours = opaque[:, 1:] & opaque[:, :-1]
    equal = (image[:, 1:] == image[:, :-1]).all(axis=2) & neighbours
    if equal.sum() < LEAST_PAINT_EVENNESS * neighbours.sum():
        image[:] = WHITE
    # On a clear layer black is a paint like any other.
    image[~image.any(axis=2)] = WHITE
    image[~opaque] = BLACK
    return image
