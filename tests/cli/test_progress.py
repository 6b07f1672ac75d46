import numba

from masktrail.cli.progress import frame_progress


def test_compiling_is_announced_once_on_stderr(capsys):
    with frame_progress():
        assert numba.njit(lambda: 1)() + numba.njit(lambda: 2)() == 3
    out, err = capsys.readouterr()
    assert (out, err.count("Compiling")) == ("", 1)
