"""`masktrail demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import masktrail
from masktrail.cli.summaries import print_run
from masktrail.cli.terminal import say


def demo(
    output: Annotated[
        Path, Option("--output", "-o", metavar="RUN", help="The run folder to write.")
    ] = Path("demo-run"),
) -> None:
    """Follow the objects in a generated clip, and score the masks."""
    from masktrail.cli.progress import frame_progress
    from masktrail.cli.score_tables import print_scores

    with frame_progress() as progress:
        result = masktrail.demo(output, progress=progress)
    print_scores(result.scores)
    print_run(result.run)
    say(f"Overlay video: {result.overlay}")
    say(f"Report, to open in a browser: {result.report}")
