"""The one settings type that drives propagation, and its presets."""

from dataclasses import dataclass

from masktrail.errors import InputError


@dataclass(frozen=True)
class Settings:
    """How labels are propagated. The defaults are the `fast` preset."""

    use_model: bool = False
    """Let SAM 2.1 label some of the frames."""
    model: str = "facebook/sam2.1-hiera-tiny"
    """A name on the Hugging Face hub, or a folder that holds the weights."""
    device: str = "auto"
    """Where the model runs: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`."""


PRESETS = {"fast": Settings(), "accurate": Settings(use_model=True)}


def preset_settings(preset: str | Settings) -> Settings:
    """The settings that a preset's name stands for; settings pass through."""
    if isinstance(preset, Settings):
        return preset
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    return PRESETS[preset]
