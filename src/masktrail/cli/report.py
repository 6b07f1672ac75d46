"""`masktrail report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import masktrail
from masktrail.cli import scoring_options as shared
from masktrail.cli.terminal import say


def report(
    run: Annotated[Path, Argument(metavar="RUN", help="A finished run.")],
    truths: shared.Truths = None,
    drift: Annotated[
        bool, Option("--drift", help="Also propagate backwards from the last mask, and compare.")
    ] = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="By default, report.html in the run."),
    ] = None,
    temporal: Annotated[
        bool, Option(help="Temporal consistency, which takes most of the time.")
    ] = True,
    block: shared.Block = None,
    degree: shared.Degree = None,
    residual_threshold: shared.ResidualThreshold = None,
    displacement: shared.Displacement = None,
) -> None:
    """Write one HTML file that shows a run, its scores over time and its worst frames."""
    from masktrail.cli.progress import frame_progress
    from masktrail.metrics import TemporalSettings

    chosen = shared.temporal_settings(block, degree, residual_threshold, displacement)
    settings = (chosen or TemporalSettings()) if temporal else None
    with frame_progress() as progress:
        path = masktrail.report(
            run, truths, drift=drift, output=output, temporal=settings, progress=progress
        )
    say(f"Report: {path}")
