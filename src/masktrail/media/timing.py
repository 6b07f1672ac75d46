"""When frames are shown, from timestamps that may be missing, reordered or restarted."""

import itertools
from collections.abc import Sequence
from fractions import Fraction

from masktrail.media.packet_index import is_nearly_sorted

# What FFmpeg assumes of frames that come without a rate.
DEFAULT_FPS = Fraction(25)


def steady_times(
    stamps: Sequence[int | None], time_base: Fraction, fps: Fraction | None
) -> list[Fraction]:
    """Strictly rising seconds for decoded frames' timestamps. `fps` bridges those that fail."""
    period = 1 / (fps or DEFAULT_FPS)
    known = [stamp for stamp in stamps if stamp is not None]
    if len(known) == len(stamps) and len(set(known)) == len(known) and is_nearly_sorted(known):
        return [stamp * time_base for stamp in sorted(known)]
    steps = (
        period if early is None or late is None or late <= early else (late - early) * time_base
        for early, late in itertools.pairwise(stamps)
    )
    return list(itertools.accumulate(steps, initial=(stamps[0] or 0) * time_base))
