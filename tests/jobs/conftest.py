from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from masktrail.drawing import PALETTE
from masktrail.media import write_mask


@pytest.fixture
def squares(tmp_path):
    """Twelve frames in which two squares slide to the right, as arrays and as files."""
    rng = np.random.default_rng(0)
    backdrop = rng.integers(60, 110, (64, 96, 3), np.uint8)
    skins = rng.integers(0, 40, (2, 16, 16, 3), np.uint8) + np.uint8(
        [[[[150, 90, 50]]], [[[110, 150, 190]]]]
    )
    clip = SimpleNamespace(
        frames=[],
        truth=[],
        video=tmp_path / "video",
        masks=tmp_path / "truth",
        run=tmp_path / "run",
    )
    clip.video.mkdir()
    clip.masks.mkdir()
    for index in range(12):
        frame, labels = backdrop.copy(), np.zeros((64, 96), np.uint8)
        for label, top in ((1, 8), (2, 38)):
            square = np.s_[top : top + 16, 10 + 2 * index : 26 + 2 * index]
            frame[square], labels[square] = skins[label - 1], label
        clip.frames.append(frame)
        clip.truth.append(labels)
        Image.fromarray(frame).save(clip.video / f"f{index}.png")
        write_mask(clip.masks / f"f{index}.png", labels, PALETTE)
    return clip
