"""Size consistency (Nautiyal 2014, section 6.2), which sees over-segmentation."""

from collections.abc import Mapping

from masktrail.metrics.means import mean_of_known
from masktrail.metrics.spatial import EvaluationSet


def size_consistency(members: EvaluationSet) -> float | None:
    """Equations 6.3 to 6.5, with each penalty's magnitude. None for an object with no segment."""
    whole, parts = members.true_area, members.segment_areas
    if len(parts) < 2:
        return 1.0 if parts else None
    penalty = sum(part * abs(whole - part) / (whole + part) for part in parts) / members.area
    return 1 - penalty / len(parts)


def frame_size_consistency(sets: Mapping[int, EvaluationSet]) -> float:
    """Equation 6.6; 0 if there is no segment at all."""
    return mean_of_known(map(size_consistency, sets.values())) or 0.0
