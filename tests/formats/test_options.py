import math
from fractions import Fraction

import pytest

from masktrail import InputError
from masktrail.formats.options import ExportOptions, parse_fps


def test_rates_are_exact():
    ntsc = Fraction(30000, 1001)
    assert [parse_fps(rate) for rate in ("30000/1001", "29.97", 29.97, ntsc)] == [ntsc] * 4
    assert [parse_fps(rate) for rate in (25, "0.1", 12.5, 1)] == [25, Fraction(1, 10), 12.5, 1]
    assert parse_fps("23.98") == parse_fps(23.976) == Fraction(24000, 1001)


@pytest.mark.parametrize("rate", [0, -1, "fast", "1/0", "29,97", "1e999999999", math.nan, []])
def test_other_rates_are_refused(rate):
    with pytest.raises(InputError, match="Give a rate"):
        parse_fps(rate)


@pytest.mark.parametrize("option", ["grow", "feather", "pixel_size"])
@pytest.mark.parametrize("value", [math.nan, math.inf, -2000])
def test_lengths_out_of_range_are_refused(option, value):
    with pytest.raises(InputError, match="Give"):
        ExportOptions(**{option: value})
