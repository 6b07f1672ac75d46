import numpy as np

from masktrail.drawing import label_colours, overlay
from masktrail.drawing.explanation import draw_explanation


def test_each_panel_shows_its_own_marks():
    frame, labels = np.full((20, 30, 3), 100, np.uint8), np.zeros((20, 30), np.uint8)
    labels[:, 15:] = 4
    changes, owners = np.zeros_like(labels), np.full_like(labels, 255)
    changes[0, :2], owners[:, 15] = (1, 2), 4
    upper, lower = np.vsplit(draw_explanation(frame, labels, changes, owners), 2)
    assert np.array_equal(upper, np.hstack([frame, overlay(frame, labels)]))
    changed, bounded = np.hsplit(lower, 2)
    assert changed[0, :2].argmax(axis=1).tolist() == [0, 1]
    assert (bounded[:, 15:17] == label_colours(np.uint8(4))).all()
    assert (bounded[:, :15] == changed[5, 5]).all()
