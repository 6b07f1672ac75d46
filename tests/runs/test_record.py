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
