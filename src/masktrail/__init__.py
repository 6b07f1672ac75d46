"""Label one frame of a video and get steady masks for all of it."""

from importlib import import_module
from typing import TYPE_CHECKING

from masktrail.errors import InputError, MasktrailError, MissingDependencyError

if TYPE_CHECKING:
    from masktrail.drawing import overlay
    from masktrail.jobs.demo import demo
    from masktrail.jobs.evaluate import evaluate
    from masktrail.jobs.explain import Explanation, explain
    from masktrail.jobs.propagate import propagate
    from masktrail.jobs.refine import refine
    from masktrail.jobs.run import Run, propagate_to_folder
    from masktrail.media import TruncatedVideoError
    from masktrail.metrics import Scores
    from masktrail.occlusion.settings import OcclusionSettings
    from masktrail.propagation.keyframes import Keyframe
    from masktrail.propagation.prompts import Box, Point
    from masktrail.propagation.result import FrameResult, Merge, NewObject
    from masktrail.propagation.tracker import Tracker
    from masktrail.runs.record import LabelName
    from masktrail.settings import Settings, preset_settings, read_options

__all__ = [
    "Box",
    "Explanation",
    "FrameResult",
    "InputError",
    "Keyframe",
    "LabelName",
    "MasktrailError",
    "Merge",
    "MissingDependencyError",
    "NewObject",
    "OcclusionSettings",
    "Point",
    "Run",
    "Scores",
    "Settings",
    "Tracker",
    "TruncatedVideoError",
    "demo",
    "evaluate",
    "explain",
    "overlay",
    "preset_settings",
    "propagate",
    "propagate_to_folder",
    "read_options",
    "refine",
]

# Imported on first use, so that `masktrail --help` does not wait for Numba and OpenCV.
_MODULES = {
    "Box": "propagation.prompts",
    "Explanation": "jobs.explain",
    "FrameResult": "propagation.result",
    "Keyframe": "propagation.keyframes",
    "LabelName": "runs.record",
    "Merge": "propagation.result",
    "NewObject": "propagation.result",
    "OcclusionSettings": "occlusion.settings",
    "Point": "propagation.prompts",
    "Run": "jobs.run",
    "Scores": "metrics",
    "Settings": "settings",
    "Tracker": "propagation.tracker",
    "TruncatedVideoError": "media",
    "demo": "jobs.demo",
    "evaluate": "jobs.evaluate",
    "explain": "jobs.explain",
    "overlay": "drawing",
    "preset_settings": "settings",
    "propagate": "jobs.propagate",
    "propagate_to_folder": "jobs.run",
    "refine": "jobs.refine",
    "read_options": "settings",
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
