"""The one settings type that drives propagation, and its presets."""

import math
from dataclasses import dataclass

from masktrail.errors import InputError

_RANGES = {
    "object_cells": (4_000, 1_000_000),
    "scene_cells": (4_000, 1_000_000),
    "smoothness": (0, 100),
    "doubt_budget": (0, math.inf),
    "longest_gap": (1, 100),
}


@dataclass(frozen=True)
class Settings:
    """How labels are propagated. The defaults are the `fast` preset."""

    object_cells: int = 18_000
    """Cells in the window on each object. Time per frame grows in proportion."""
    scene_cells: int = 30_000
    """The same for each label of a whole scene."""
    smoothness: float = 1.0
    """Cost of a boundary through flat colour, in log-odds per cell."""

    use_model: bool = False
    """Let SAM 2.1 label some of the frames."""
    model: str = "facebook/sam2.1-hiera-tiny"
    """A name on the Hugging Face hub, or a folder that holds the weights."""
    device: str = "auto"
    """Where the model runs: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`."""
    doubt_budget: float = 0.6
    """Doubt that a label may gather before the model is called. Less means more calls."""
    longest_gap: int = 12
    """Most frames from one call of the model to the next."""

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise InputError(f"The setting {name} is {value}. Give from {least} to {most}.")


PRESETS = {"fast": Settings(), "accurate": Settings(use_model=True)}


def preset_settings(preset: str | Settings) -> Settings:
    """The settings that a preset's name stands for; settings pass through."""
    if isinstance(preset, Settings):
        return preset
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    return PRESETS[preset]
