"""Values kept on disk between passes, so that memory does not grow with the video."""

import pickle
from pathlib import Path
from typing import Generic, TypeVar, cast

Value = TypeVar("Value")


class Spool(Generic[Value]):
    """A new folder of values under whole-number keys. It must lie in a private temporary one."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder

    def put(self, value: Value, *key: int) -> None:
        self._path(key).write_bytes(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))

    def get(self, *key: int) -> Value:
        return cast(Value, pickle.loads(self._path(key).read_bytes()))

    def _path(self, key: tuple[int, ...]) -> Path:
        return self._folder / "-".join(map(str, key))
