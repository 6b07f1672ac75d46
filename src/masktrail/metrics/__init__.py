"""How well masks agree with the truth, and with themselves over time."""

from masktrail.metrics.scores import ObjectScores, Scores, score_masks
from masktrail.metrics.temporal import FrameConsistency, temporal_consistency
from masktrail.metrics.temporal_settings import TemporalSettings

__all__ = [
    "FrameConsistency",
    "ObjectScores",
    "Scores",
    "TemporalSettings",
    "score_masks",
    "temporal_consistency",
]
