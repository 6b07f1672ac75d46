"""How well predicted masks agree with the truth."""

from masktrail.metrics.scores import ObjectScores, Scores, score_masks

__all__ = ["ObjectScores", "Scores", "score_masks"]
