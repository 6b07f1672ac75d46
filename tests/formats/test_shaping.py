import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from masktrail.formats.options import ExportOptions
from masktrail.formats.shaping import shape_labels


@pytest.fixture(params=[np.uint8, np.uint16])
def labels(request):
    labels = np.zeros((40, 60), request.param)
    labels[10:25, :20], labels[12:30, 26:40], labels[20:38, 40:50] = 1, 2, 3
    labels[0, 55:] = np.iinfo(labels.dtype).max
    return labels


def test_other_labels_become_background(labels):
    kept = shape_labels(labels, ExportOptions(frozenset({2, 4000})))
    assert np.array_equal(kept, np.where(np.isin(labels, [1, 3]), 0, labels))


@pytest.mark.parametrize("pixels", [0.5, 1, 2.5, 7, 1000])
def test_growing_gives_the_background_in_reach_to_the_nearest_object(labels, pixels):
    grown = shape_labels(labels, ExportOptions(grow=pixels))
    distances = np.stack([distance_transform_edt(labels != label) for label in (1, 2, 3)])
    reached = (distances.min(axis=0) <= pixels) & (labels == 0)
    assert np.array_equal(grown != labels, reached)
    taken = distances[grown[reached] - 1, *reached.nonzero()]
    # OpenCV finds the nearest seed by distances that are up to 2 % off.
    assert (taken <= 1.04 * distances.min(axis=0)[reached]).all()


@pytest.mark.parametrize("pixels", [1, 3.5, 1000])
def test_shrinking_leaves_other_labels_but_not_the_frames_edge(labels, pixels):
    shrunk = shape_labels(labels, ExportOptions(grow=-pixels))
    for label in (1, 2, 3):
        assert np.array_equal(shrunk == label, distance_transform_edt(labels == label) > pixels)


def test_a_full_or_empty_frame_stays_so():
    for value, pixels in ((0, 5), (0, -5), (1, 5), (1, -5)):
        labels = np.full((8, 8), value, np.uint8)
        assert np.array_equal(shape_labels(labels, ExportOptions(grow=pixels)), labels)
