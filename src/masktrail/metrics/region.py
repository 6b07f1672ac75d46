"""DAVIS's region measure, J."""

import numpy as np

from masktrail.arrays import Mask


def region_similarity(predicted: Mask, truth: Mask) -> float:
    """Intersection over union; 1 if both masks are empty."""
    union = int(np.count_nonzero(predicted | truth))
    return int(np.count_nonzero(predicted & truth)) / union if union else 1.0
