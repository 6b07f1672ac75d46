"""Frozen options, the presets that are values of them, and their TOML form."""

from masktrail.settings.frames import ALL_FRAMES, FrameRange
from masktrail.settings.options import Options, ranged
from masktrail.settings.presets import PRESETS, preset_settings
from masktrail.settings.propagation import Settings
from masktrail.settings.reader import read_options, with_values

__all__ = [
    "ALL_FRAMES",
    "PRESETS",
    "FrameRange",
    "Options",
    "Settings",
    "preset_settings",
    "ranged",
    "read_options",
    "with_values",
]
