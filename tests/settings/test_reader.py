from dataclasses import dataclass, field

import numpy as np
import pytest

from masktrail import InputError
from masktrail.settings import Options, ranged, read_options


@dataclass(frozen=True)
class Inner(Options):
    share: float = ranged(0.5, 0, 1)
    weight: float = ranged(1.0, 0)


@dataclass(frozen=True)
class Outer(Options):
    count: int = ranged(3, 1, 9)
    switch: bool | None = None
    inner: Inner = field(default_factory=Inner)


def read(tmp_path, text):
    (path := tmp_path / "settings.toml").write_text(text)
    return read_options(path, Outer(count=4, inner=Inner(weight=2)))


def test_a_file_changes_only_what_it_names(tmp_path):
    assert read(tmp_path, "switch = true\n[inner]\nshare = 1") == Outer(4, True, Inner(1, 2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cuont = 1", "cuont is unknown. Choose from: count, switch, inner"),
        ("inner.shore = 1", r"inner\.shore is unknown"),
        ("inner.share = 2", r"inner\.share is 2.0. Give from 0 to 1"),
        ("inner.share = nan", r"inner\.share is nan"),
        ("inner.weight = inf", "Give 0 or more"),
        ("count = 1.5", "count is 1.5. Give a whole number"),
        ("count = true", "Give a whole number"),
        ("switch = 1", "Give true or false"),
        ("inner = 1", "inner is 1. Give a table"),
        ("count = ", "is not TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*none\.toml"):
        read_options(tmp_path / "none.toml", Outer())


def test_equal_options_are_written_alike():
    assert repr(Inner(np.float32(1), 2)) == repr(Inner(1.0, 2.0))
