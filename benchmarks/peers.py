"""What people use without masktrail, and the floor that any method must clear."""

import shutil
from pathlib import Path

import cv2
import numpy as np
from clips import Clip
from PIL import Image

BOX_MARGIN = 30
BAND = np.ones((15, 15), np.uint8)
"""GrabCut may move the warped outline by half of this."""


def copy_first_mask(clip: Clip, output: Path) -> None:
    first = clip.truth_files()[0]
    for frame in clip.frame_files():
        shutil.copyfile(first, output / f"{frame.stem}.png")


def flow_and_grabcut(clip: Clip, output: Path) -> None:
    """Warp one object's mask with DIS flow (fast), then run one GrabCut round in a box."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_FAST)
    mask = (np.array(Image.open(clip.truth_files()[0])) > 0).astype(np.uint8)
    places = np.indices(mask.shape, np.float32)[::-1].transpose(1, 2, 0).copy()
    before = None
    for path in clip.frame_files():
        frame = cv2.imread(path)
        grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        if before is not None:
            warped = cv2.remap(
                mask, places + flow.calc(grey, before, None), None, cv2.INTER_NEAREST
            )
            mask = _grabcut(frame, warped)
        cv2.imwrite(output / f"{path.stem}.png", mask)
        before = grey


def _grabcut(frame: np.ndarray, mask: np.ndarray) -> np.ndarray:
    x, y, width, height = cv2.boundingRect(mask)
    box = np.s_[
        max(y - BOX_MARGIN, 0) : y + height + BOX_MARGIN,
        max(x - BOX_MARGIN, 0) : x + width + BOX_MARGIN,
    ]
    inside = mask[box]
    if not 20 < inside.sum() < inside.size - 20:
        return mask
    trimap = np.where(cv2.dilate(inside, BAND), cv2.GC_PR_BGD, cv2.GC_BGD).astype(np.uint8)
    trimap[inside > 0] = cv2.GC_PR_FGD
    trimap[cv2.erode(inside, BAND) > 0] = cv2.GC_FGD
    cv2.grabCut(
        np.ascontiguousarray(frame[box]), trimap, None, None, None, 1, cv2.GC_INIT_WITH_MASK
    )
    mask[box] = trimap & 1
    return mask
