"""The run folder: `masks/`, `keyframes/` and `run.json`."""
