"""The stated limits, checked before memory is spent on what a file declares."""

from masktrail.errors import InputError

# The longer side of the largest 8K formats, allowed both ways so that upright video passes too.
LONGEST_SIDE = 8192
MOST_LABELS = 4096
SIZE_ADVICE = f"The limit is 8K, {LONGEST_SIDE} pixels a side. Scale it down."


def check_size(width: int, height: int, name: object) -> None:
    """Refuse a frame or mask that is larger than 8K. `name` begins the message."""
    if max(width, height) > LONGEST_SIDE:
        raise InputError(f"{name} is {width}x{height}. {SIZE_ADVICE}")


def check_label_count(count: int, name: object) -> None:
    """Refuse more objects than the limit. `count` leaves out 0 and unlabelled."""
    if count > MOST_LABELS:
        raise InputError(
            f"{name} has {count:,} labels. The limit is {MOST_LABELS:,}. "
            "Check that it is a mask, or follow fewer objects at once."
        )
