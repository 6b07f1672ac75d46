"""The ways to give every frame a mask that the page offers."""

from dataclasses import asdict

from masktrail.cosegmentation.settings import CosegmentSettings
from masktrail.runs.record import RunRecord
from masktrail.settings import PRESETS, Settings
from masktrail.settings.reader import with_values

OWN = "own"
"""The run's own settings, where a command gave it some that are no preset."""

Method = Settings | CosegmentSettings


def methods_for(record: RunRecord) -> tuple[dict[str, Method], str]:
    """The methods by name, and the name of the one that made the run."""
    methods: dict[str, Method] = {**PRESETS, "cosegment": CosegmentSettings()}
    if record.method == "refine":
        return methods, next(iter(methods))
    for name, settings in methods.items():
        if asdict(settings) == record.settings:
            return methods, name
    defaults: Method = CosegmentSettings() if record.method == "cosegment" else Settings()
    return {OWN: with_values(defaults, record.settings), **methods}, OWN
