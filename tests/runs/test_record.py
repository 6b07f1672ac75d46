import json

import pytest

from masktrail.errors import InputError
from masktrail.runs.record import (
    FrameRecord,
    KeyframeRecord,
    LabelName,
    RunRecord,
    SourceRecord,
    SpanRecord,
    read_record,
    write_record,
)

RECORD = RunRecord(
    "1.0",
    SourceRecord("../clip.mp4", "abc", 64, 48, "30000/1001"),
    {"use_model": False},
    [KeyframeRecord(0, "été", [1], [2])],
    {1: LabelName("犬", "animal")},
    {"#ff0000": 1},
    spans=[SpanRecord(0, None, "def")],
    frames=[FrameRecord(0, "été", 1.0, {1: 1.0}, False, 7), FrameRecord(1, "b", 0.5, {}, True, 8)],
)


def test_a_record_reads_back(tmp_path):
    write_record(tmp_path, RECORD)
    assert read_record(tmp_path) == RECORD
    assert json.loads((tmp_path / "run.json").read_text())["cuts"] == [1]


@pytest.mark.parametrize("text", ["", "[1]", '{"format": "other"}', '{"notes": "masktrail-run"}'])
def test_the_file_of_another_program_is_no_record(tmp_path, text):
    (tmp_path / "run.json").write_text(text)
    assert read_record(tmp_path) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": "masktrail-run", "version": 9}', "format version 9"),
        ('{"format": "masktrail-run", "version": 1}', "damaged"),
        ('{"format": "masktrail-run", "version": "x"}', "damaged"),
        ('{"format": "masktrail-run", "vers', "damaged"),
    ],
)
def test_newer_and_damaged_records_are_refused(tmp_path, text, cause):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_record(tmp_path)


def places(value, path=()):
    """The path to every value in a document, the document's own included."""
    yield path
    if isinstance(value, dict | list) and path != ("settings",):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def read_with(folder, path, value):
    write_record(folder, RECORD)
    document = holder = json.loads((folder / "run.json").read_text())
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    if value is ...:
        del holder[path[-1]]
    (folder / "run.json").write_text(json.dumps(document))
    return read_record(folder)


def test_every_field_of_the_wrong_type_is_refused(tmp_path):
    write_record(tmp_path, RECORD)
    for path in places(json.loads((tmp_path / "run.json").read_text())):
        # `cuts` is only written, for other programs.
        if path and path[0] not in ("format", "cuts"):
            with pytest.raises(InputError, match="damaged"):
                read_with(tmp_path, path, [[]])


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("frames",), ...),
        (("frames", 0, "index"), -1),
        (("frames", 1, "index"), 0),
        (("frames", 0, "name"), "../a"),
        (("selection", "step"), 2),
        (("source", "width"), 0),
        (("source", "fps"), "fast"),
        (("source", "fps"), "1/0"),
        (("labels", "1", "colour"), "red"),
    ],
)
def test_an_impossible_value_is_refused(tmp_path, path, value):
    with pytest.raises(InputError, match="damaged"):
        read_with(tmp_path, path, value)


@pytest.mark.parametrize("fields", [(5,), ("a", 5), ("a", None, "red"), ("a", None, (1, 2, 3))])
def test_a_name_that_could_not_be_read_back_is_refused(fields):
    with pytest.raises(InputError):
        LabelName(*fields)
