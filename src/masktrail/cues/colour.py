"""Colour models of a label and its surroundings: one fixed on the keyframe, one that adapts."""

import numpy as np

from masktrail.arrays import Floats, Image, Mask
from masktrail.cues.histogram import BIN_COLOURS, Bins, colour_bins, histogram, log_ratio
from masktrail.cues.mixture import fit_mixture
from masktrail.cues.view import View

MIXTURE_SAMPLES = 1000
LEAST_DENSITY = 2e-7
"""The density of a colour drawn evenly from all that occur: a mixture never falls below it."""

INSIDE_RATE = 0.06
OUTSIDE_RATE = 0.15
"""Shares of the running histograms that a frame replaces. Surroundings change faster."""


def mixture_log_density(lab: Image, mask: Mask) -> Floats:
    """For each colour bin, the log density of a mixture fitted to the masked cells."""
    colours = lab[mask]
    density = np.full(len(BIN_COLOURS), LEAST_DENSITY)
    if len(colours):
        sample = colours[:: len(colours) // MIXTURE_SAMPLES + 1].astype(np.float64)
        density += fit_mixture(sample).density(BIN_COLOURS)
    return np.log(density).astype(np.float32)


class ColourCue:
    """Log-odds by colour. The keyframe's models never change, so they pull back any drift."""

    def __init__(self, key: View) -> None:
        bins = colour_bins(key.lab)
        self.mixture_odds = mixture_log_density(key.lab, key.mask)
        self.mixture_odds -= mixture_log_density(key.lab, ~key.mask)
        self._key = self._inside = histogram(bins, key.share)
        self._outside = histogram(bins, 1 - key.share)

    def learn(self, bins: Bins, share: Floats, trust: float) -> None:
        """Adapt to a frame. `trust`, from 0 to 1, slows the label's own model when in doubt."""
        self._inside = self._inside + INSIDE_RATE * trust * (histogram(bins, share) - self._inside)
        self._outside = self._outside + OUTSIDE_RATE * (histogram(bins, 1 - share) - self._outside)

    def overall_odds(self) -> Floats:
        """Log-odds per bin from all that has been learnt."""
        return log_ratio((self._inside + self._key) / 2, self._outside)

    def odds(self, bins: Bins, expected: Floats, surround: Floats) -> list[Floats]:
        """Five planes. `expected` and `surround` weigh the cells that are likely in and out.

        Models taken from this very frame know its light, and scenery that has just come in.
        """
        here, around = histogram(bins, expected), histogram(bins, surround)
        tables = (
            self.mixture_odds,
            log_ratio(self._key, around),
            log_ratio(self._inside, self._outside),
            log_ratio(self._inside, around),
            log_ratio(here, around),
        )
        return [table.take(bins) for table in tables]
