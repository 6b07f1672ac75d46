"""Whether a video file is shorter than its container says.

FFmpeg often reads such a file to its end without an error. Frame counts and durations prove
nothing, because whole files get them wrong; byte counts do.
"""

from pathlib import Path

import av

# Room for the EBML header and the start of the segment after it.
HEADER_BYTES = 256
MATROSKA_START = b"\x1a\x45\xdf\xa3"
MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
UNKNOWN_RIFF_SIZE = 0xFFFFFFFF


def is_cut_short(path: Path, stream: av.VideoStream) -> bool:
    """True if the index or the header points past the end of the file."""
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES)
    indexed = max((entry.pos + entry.size for entry in stream.index_entries), default=0)
    return max(indexed, _declared_bytes(header)) > path.stat().st_size


def _declared_bytes(header: bytes) -> int:
    """The file size that an AVI or Matroska header gives, or 0: a live recording gives none."""
    if header.startswith(b"RIFF"):
        size = int.from_bytes(header[4:8], "little")
        return 0 if size == UNKNOWN_RIFF_SIZE else size
    _, _, field = header.partition(MATROSKA_SEGMENT)
    if not (header.startswith(MATROSKA_START) and field):
        return 0
    # Leading zeros give the field's width; all ones after the marker bit mean unknown.
    width = 9 - field[0].bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(field[:width]) & unknown
    return 0 if size == unknown else len(header) - len(field) + width + size
