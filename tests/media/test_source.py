import hashlib
import os
import shutil

import numpy as np
import pytest

from masktrail.media import source
from masktrail.media.source import SAMPLE_BYTES, fingerprint_files


def test_a_small_source_is_hashed_whole(tmp_path):
    (tmp_path / "a").write_bytes(b"frames")
    expected = hashlib.sha256(hashlib.sha256(b"frames").digest()).hexdigest()
    assert fingerprint_files([tmp_path / "a"]) == expected


@pytest.mark.parametrize("place", [0, 1 / 3, 0.999])
def test_a_large_source_keeps_its_digest_when_copied_but_not_when_changed(
    tmp_path, monkeypatch, place
):
    monkeypatch.setattr(source, "MOST_HASHED_BYTES", 0)
    monkeypatch.setattr(source, "SAMPLES", 8)
    original, copy = tmp_path / "original", tmp_path / "copy"
    original.write_bytes(np.random.default_rng(0).bytes(64 * SAMPLE_BYTES))
    os.utime(shutil.copyfile(original, copy), (0, 0))
    assert fingerprint_files([copy]) == fingerprint_files([original])
    with copy.open("r+b") as file:
        file.seek(int(place * 56 * SAMPLE_BYTES))
        file.write(bytes(8 * SAMPLE_BYTES))
    assert fingerprint_files([copy]) != fingerprint_files([original])
