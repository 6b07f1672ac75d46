"""Spatial consistency (Nautiyal 2014, section 6.1), which forgives over-segmentation."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from masktrail.metrics.overlap import NO_ID, Overlaps, areas_of


@dataclass
class EvaluationSet:
    """A true object, and the segments that overlap it more than they do any other."""

    true_area: int
    segment_areas: list[int] = field(default_factory=list)
    shared_area: int = 0

    @property
    def area(self) -> int:
        return sum(self.segment_areas)


def evaluation_sets(overlaps: Overlaps) -> dict[int, EvaluationSet]:
    """One for each true class, 0 included. A tie goes to the lower class.

    A segment is all the pixels of one id. Unlabelled ones belong to no segment.
    """
    areas = areas_of(overlaps)
    sets = {label: EvaluationSet(area) for label, area in sorted(areas.true.items())}
    placed = {NO_ID}
    for segment, label in sorted(overlaps, key=lambda pair: (-overlaps[pair], pair)):
        if segment not in placed:
            placed.add(segment)
            sets[label].segment_areas.append(areas.predicted[segment])
            sets[label].shared_area += overlaps[segment, label]
    return sets


def spatial_consistency(members: EvaluationSet, miss_weight: float) -> float:
    """Equation 6.1, whose w is `miss_weight`. An object with no segment scores 0."""
    if not members.segment_areas:
        return 0.0
    recall, precision = members.shared_area / members.true_area, members.shared_area / members.area
    return miss_weight * recall + (1 - miss_weight) * precision


def frame_spatial_consistency(sets: Mapping[int, EvaluationSet], miss_weight: float) -> float:
    """Equation 6.2."""
    weighted = sum(each.area * spatial_consistency(each, miss_weight) for each in sets.values())
    return weighted / sum(each.true_area for each in sets.values())
