"""`masktrail evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import masktrail
from masktrail.cli.summaries import print_scores
from masktrail.cli.terminal import say


def evaluate(
    masks: Annotated[Path, Argument(metavar="MASKS", help="A run, or a folder of masks.")],
    truth: Annotated[Path, Option(metavar="MASKS", help="The true masks, with the same names.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Score masks against the truth: J, F and pixel accuracy."""
    scores = masktrail.evaluate(masks, truth)
    if as_json:
        say(json.dumps(asdict(scores), indent=2))
    else:
        print_scores(scores)
