from dataclasses import replace

import numpy as np
import pytest

from masktrail.synthetic import demo_scene, random_scene


@pytest.mark.parametrize("seed", range(4))
def test_a_frame_depends_only_on_seed_and_index(seed):
    in_order = list(random_scene(seed, length=4))
    picture, truth = random_scene(seed, length=4).render(3)
    np.testing.assert_array_equal(picture, in_order[3][0])
    np.testing.assert_array_equal(truth, in_order[3][1])
    assert not np.array_equal(picture, random_scene(seed + 1, length=4).render(3)[0])


def test_truth_marks_the_pixels_that_an_actor_changes():
    scene = replace(demo_scene(), shutter=0, softness=0.1)
    picture, truth = scene.render(10)
    empty, _ = replace(scene, actors=tuple(a for a in scene.actors if a.label != 1)).render(10)
    changed = np.abs(picture.astype(int) - empty).max(-1) > 40
    assert np.sum(changed & (truth == 1)) / np.sum(changed | (truth == 1)) > 0.95


def test_a_whole_scene_labels_every_pixel():
    assert random_scene(3, whole_scene=True).render(0)[1].min() > 0


def test_the_demo_s_objects_hide_one_another(demo_clip):
    scene = demo_scene()
    alone = replace(scene, actors=tuple(actor for actor in scene.actors if actor.label == 3))
    covered = [np.mean(demo_clip[1][i][alone.render(i)[1] == 3] == 1) for i in range(35, 60, 3)]
    assert max(covered) > 0.2
