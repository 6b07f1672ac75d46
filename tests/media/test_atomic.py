import pytest

from masktrail.media import whole_file


def test_an_interrupted_write_leaves_only_the_old_file(tmp_path):
    path = tmp_path / "notes"
    path.write_text("old")

    def interrupted():
        with whole_file(path) as partial:
            partial.write_text("ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"
