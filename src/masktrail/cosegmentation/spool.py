"""Values kept on disk between passes, so that memory does not grow with the video."""

import os
import pickle
import tempfile
import threading
from typing import Generic, TypeVar, cast

Value = TypeVar("Value")


class Spool(Generic[Value]):
    """Values under whole-number keys, for any thread. The file is nameless: a kill leaves none."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._offsets: dict[tuple[int, ...], int] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        self._file.close()

    def put(self, value: Value, *key: int) -> None:
        with self._lock:
            self._offsets[key] = self._file.seek(0, os.SEEK_END)
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)

    def get(self, *key: int) -> Value:
        with self._lock:
            self._file.seek(self._offsets[key])
            return cast(Value, pickle.load(self._file))
