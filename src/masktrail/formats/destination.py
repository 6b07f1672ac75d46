"""Putting an export in place whole, and only over an earlier export that nobody has touched.

An export's files are known by their dates: the fraction of a second in each is a checksum of its
length. That needs no marker in the user's folders, and any edit or plain copy removes it. Where a
file system keeps only coarse dates, nothing is ever replaced.
"""

import os
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from masktrail.errors import InputError
from masktrail.media.atomic import partial_path
from masktrail.runs.claim import HARMLESS_FILES
from masktrail.runs.record import WORK_FOLDER

SECOND_NS = 10**9
# The finest date that Windows keeps.
TICK_NS = 100


@contextmanager
def whole_export(path: Path) -> Iterator[Path]:
    """Give a path of the same name to write to, which becomes `path` if the block ends well."""
    _check_replaceable(path)
    with _scratch_folder(path) as scratch:
        new = scratch / "new" / path.name
        new.parent.mkdir()
        yield new
        for file in _files(new):
            _stamp(file)
        # An export takes long enough for the user to have changed something meanwhile.
        _check_replaceable(path)
        if path.is_dir() or (path.exists() and new.is_dir()):
            path.replace(scratch / "old")
        new.replace(path)


@contextmanager
def _scratch_folder(path: Path) -> Iterator[Path]:
    """An empty folder beside `path`, cleared of whatever a killed export left."""
    hidden = partial_path(path)
    created = [folder for folder in path.parents if not folder.exists()]
    hidden.mkdir(parents=True, exist_ok=True)
    lock = FileLock(hidden / "lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another process is writing {path}. Wait for it, or choose another path."
        ) from None
    scratch = hidden / "work"
    try:
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink(missing_ok=True)
            for folder in (hidden, *created):
                folder.rmdir()


def _check_replaceable(path: Path) -> None:
    if Path.cwd().is_relative_to(path) or os.path.ismount(path):
        raise InputError(f"An export cannot take the place of {path}. Name a new path inside it.")
    for file in _files(path):
        if not _is_stamped(file):
            subject = f"{path} exists" if file == path else f"{path} holds {file.name}"
            raise InputError(
                f"{subject}, which masktrail did not export or which has been changed since. "
                "Choose a new path, or remove it."
            )


def _files(path: Path) -> Iterator[Path]:
    if path.is_symlink() or not path.is_dir():
        yield from [path] * os.path.lexists(path)
        return
    for child in path.iterdir():
        if child.name not in HARMLESS_FILES - {WORK_FOLDER}:
            yield from _files(child)


def _fraction_ns(length: int) -> int:
    return zlib.crc32(f"masktrail {length}".encode()) * TICK_NS % SECOND_NS


def _stamp(file: Path) -> None:
    now = time.time_ns()
    date = now - (now - _fraction_ns(file.stat().st_size)) % SECOND_NS
    with suppress(OSError):  # Some network shares let nobody set dates.
        os.utime(file, ns=(date, date))


def _is_stamped(file: Path) -> bool:
    status = file.lstat()
    return status.st_mtime_ns % SECOND_NS == _fraction_ns(status.st_size)
