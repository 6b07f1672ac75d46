"""Errors that a user can put right. Each message is one line: the cause, then the fix."""


class MasktrailError(Exception):
    """Base of every error that masktrail raises on purpose."""


class InputError(MasktrailError, ValueError):
    """A file, an array or an option cannot be used as given."""


class MissingDependencyError(MasktrailError):
    """An optional package or a model's weights are not installed."""
