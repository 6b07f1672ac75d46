import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from masktrail.media import ArrayFrames
from masktrail.media.selection import select_frames
from masktrail.settings import FrameRange

NUMBERED = ArrayFrames([np.full((2, 2, 3), number, np.uint8) for number in range(20)])
small = st.integers(0, 24)


@given(small, st.none() | small, st.integers(1, 7), small, small)
def test_a_selection_reads_as_a_slice_does(start, length, step, first, stop):
    end = None if length is None else start + length
    source = select_frames(NUMBERED, FrameRange(start, end, step))
    expected = list(range(20))[start : None if end is None else end + 1 : step]
    assert source.count() == len(expected)
    assert [frame[0, 0, 0] for frame in source.frames(first)] == expected[first:]
    assert [frame[0, 0, 0] for frame in source.frames(first, stop)] == expected[first:stop]
    backward = [frame[0, 0, 0] for frame in source.reversed_frames(first, stop)]
    assert backward == expected[first:stop][::-1]
    for position, number in enumerate(expected):
        assert source.frame_name(position) == f"{number:05d}"
        assert source.frame_named(f"{number:05d}") == position
