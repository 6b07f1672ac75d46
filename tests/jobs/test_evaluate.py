import numpy as np
import pytest
from PIL import Image

import masktrail


def save_all(folder, masks):
    folder.mkdir()
    for index, mask in enumerate(masks):
        Image.fromarray(mask).save(folder / f"f{index}.png")
    return folder


def test_masks_are_paired_by_name(squares, tmp_path):
    predicted = save_all(tmp_path / "predicted", squares.truth)
    (squares.masks / "f4.png").unlink()
    scores = masktrail.evaluate(predicted, squares.masks)
    assert (scores.frames, scores.j, scores.wrong_pixels) == (11, 1, 0)
    with pytest.raises(masktrail.InputError, match="the first being f4"):
        masktrail.evaluate(squares.masks, predicted)


def test_a_colour_is_one_object_in_every_frame_of_both_folders(squares, tmp_path):
    colours = np.uint8([[0, 0, 0], [255, 0, 0], [0, 255, 0]])
    late = [labels * ((labels == 2) | (index > 0)) for index, labels in enumerate(squares.truth)]
    predicted = save_all(tmp_path / "predicted", colours[np.array(late)])
    truth = save_all(tmp_path / "painted", colours[np.array(squares.truth)])
    assert masktrail.evaluate(predicted, truth).j == 1


def test_larger_masks_are_scaled_with_one_note(squares, tmp_path, caplog):
    doubled = [labels.repeat(2, 0).repeat(2, 1) for labels in squares.truth]
    assert masktrail.evaluate(save_all(tmp_path / "large", doubled), squares.masks).j == 1
    assert len(caplog.records) == 1
