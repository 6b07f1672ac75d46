import numpy as np
import pytest

from masktrail.errors import InputError
from masktrail.motion.patches import segment_bounds
from masktrail.motion.segments import segment_motions
from masktrail.motion.window import STILL, affine
from masktrail.synthetic import Scene
from masktrail.synthetic.actors import Actor, Part
from masktrail.synthetic.bodies import oval
from masktrail.synthetic.paths import Path, Wave
from masktrail.synthetic.textures import natural_colours, paint_texture

CAMERA = Path(Wave(0, 1.3), Wave(0, -0.4))
TURNING = Path(Wave(-30, 4.6), Wave(5, -1.2), Wave(0, 0.03), Wave(0, 0.01))
POLE = Path(Wave(-15, -6.3))


def crossing_scene(seed, width, height):
    rng = np.random.default_rng(seed)
    ground, skin, bark = (
        paint_texture(rng, 200, 200, natural_colours(rng, 4, 20), 1.0) for _ in range(3)
    )
    actors = (
        Actor(1, Part(oval(40, 30), skin, TURNING)),
        Actor(2, Part(oval(11, 80, 0.8), bark, POLE)),
    )
    return Scene(width, height, 2, ground, actors, CAMERA, log_exposure=Wave(0, 0.02))


@pytest.mark.parametrize(("seed", "width", "height"), [(0, 352, 240), (1, 200, 150), (2, 854, 480)])
def test_motions_are_found_to_a_fraction_of_a_pixel_behind_an_occluder(seed, width, height):
    before, now = crossing_scene(seed, width, height)
    motions = segment_motions(*now, *before)
    centre = affine(1, width / 2 + 0.5, height / 2 + 0.5)
    for label, path in enumerate((CAMERA, TURNING, POLE)):
        truth = centre @ path.at(0) @ np.linalg.inv(centre @ path.at(1))
        rows, columns = np.nonzero(now[1] == label)
        errors = (motions[label] - truth) @ [columns + 0.5, rows + 0.5, np.ones(len(rows))]
        assert np.hypot(*errors[:2]).mean() < 0.15


def test_a_jump_beyond_the_flow_is_found_from_the_masks():
    skin = np.random.default_rng(0).integers(256, size=(12, 12, 3), dtype=np.uint8)
    frames, masks = np.zeros((2, 64, 128, 3), np.uint8), np.zeros((2, 64, 128), np.uint16)
    for time, box in enumerate((np.s_[5:17, 5:17], np.s_[45:57, 95:107])):
        frames[time][box], masks[time][box] = skin, 300
    motion = segment_motions(frames[1], masks[1], frames[0], masks[0])[300]
    assert motion == pytest.approx(affine(1, -90, -40), abs=0.01)


@pytest.mark.parametrize("shape", [(1, 3), (5, 4), (40, 700)])
def test_flat_segments_stand_still_and_only_ids_of_both_frames_are_given(shape):
    frame, labels = np.zeros((*shape, 3), np.uint8), np.zeros(shape, np.uint8)
    previous = labels.copy()
    labels[0, :2], previous[0, :2] = (7, 255), (8, 255)
    motions = segment_motions(frame, labels, frame, previous)
    assert sorted(segment_bounds(labels)) == [0, 7]
    assert list(motions) == [0]
    assert motions[0] == pytest.approx(STILL)


def test_unequal_shapes_are_named():
    frame = np.zeros((4, 6, 3), np.uint8)
    with pytest.raises(InputError, match=r"\(4, 5\)"):
        segment_motions(frame, frame[..., 0], frame, frame[:, :5, 0])
