"""A list that moves to a temporary file when it grows, so that long clips need no more memory."""

import os
import pickle
import threading
import weakref
from array import array
from collections.abc import Iterable, Sequence
from tempfile import SpooledTemporaryFile
from typing import Any, TypeVar, overload

Item = TypeVar("Item")

# Thousands of frames of a few objects, so that a data set's videos open no files.
MOST_BYTES_IN_MEMORY = 4 << 20


class Spool(Sequence[Item]):
    """Items can be appended, and read any number of times. Each read gives a new copy."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._file = SpooledTemporaryFile(MOST_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets = array("q")
        self._lock = threading.Lock()
        for item in items:
            self.append(item)

    def append(self, item: Item) -> None:
        with self._lock:
            self._offsets.append(self._file.seek(0, os.SEEK_END))
            self._file.write(pickle.dumps(item))

    def __len__(self) -> int:
        return len(self._offsets)

    @overload
    def __getitem__(self, place: int) -> Item: ...
    @overload
    def __getitem__(self, place: slice) -> list[Item]: ...
    def __getitem__(self, place: int | slice) -> Item | list[Item]:
        if isinstance(place, slice):
            return [self[index] for index in range(len(self))[place]]
        with self._lock:
            self._file.seek(self._offsets[place])
            item: Item = pickle.load(self._file)
        return item

    def __reduce__(self) -> tuple[Any, ...]:
        return list, ([*self],)
