"""The named values of `Settings`."""

from masktrail.errors import InputError
from masktrail.settings.propagation import Settings

PRESETS = {"fast": Settings(), "accurate": Settings(use_model=True)}


def preset_settings(preset: str | Settings) -> Settings:
    """The settings that a preset's name stands for; settings pass through."""
    if isinstance(preset, Settings):
        return preset
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    return PRESETS[preset]
