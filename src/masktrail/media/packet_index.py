"""Frame numbers from a file's packets, without decoding.

That holds where every packet gives one picture, and the timestamps put those in the order in which
they are decoded. A file that gives any reason for doubt has no index.
"""

import itertools
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import av

from masktrail.media.decoder import Decoder
from masktrail.media.truncation import is_cut_short

# These store when a picture is shown. AVI stores only when it is decoded.
PRESENTATION_FORMATS = frozenset({"flv", "ivf", "matroska", "mov", "mpegts", "mxf", "nut"})
# Besides the codecs whose pictures all stand alone.
ONE_PICTURE_CODECS = frozenset({"av1", "ffv1", "h264", "hevc", "mpeg2video", "mpeg4", "vp8", "vp9"})
# No codec holds back more pictures than this, so a larger step back is a jump of the clock.
MOST_REORDERED = 16
# Decoded to test the index: longer than any pattern of reordered pictures.
TRIAL_FRAMES = MOST_REORDERED + 2
# An MPEG-4 packet of at most this many bytes is a header that says "no picture".
MPEG4_PLACEHOLDER_BYTES = 8
VP8_SHOW_FRAME = 0x10


@dataclass(frozen=True)
class PacketIndex:
    """Every frame's timestamp, and the frames at which decoding can begin."""

    stamps: list[int]
    entries: list[int]
    """Frame numbers, rising from 0."""

    def entry(self, number: int) -> int:
        """The last entry up to a frame."""
        return self.entries[bisect_right(self.entries, max(number, 0)) - 1]

    def agrees(self, number: int, pts: int | None) -> bool:
        """Whether this is the timestamp of that frame."""
        return number < len(self.stamps) and self.stamps[number] == pts


def read_index(path: Path) -> PacketIndex | None:
    """Read every packet of a file once. None if only decoding can number its frames."""
    with closing(Decoder(path)) as decoder:
        if not _has_one_picture_a_packet(decoder.stream) or is_cut_short(path, decoder.stream):
            return None
        trial = []
        for frame in itertools.islice(iter(decoder.advance, None), TRIAL_FRAMES):
            # Interlaced H.264 may give each field a packet.
            if frame.pts is None or (frame.interlaced_frame and decoder.stream.name == "h264"):
                return None
            trial.append(frame.pts)
        reorders = decoder.stream.codec_context.has_b_frames
    with closing(Decoder(path)) as decoder:
        packets = _shown_packets(decoder)
    if not (packets and trial):
        return None
    # A recording may begin with pictures that refer to ones before it, and are never shown.
    stored = [pts for pts, _ in packets if pts >= trial[0]]
    stamps = sorted(set(stored))
    if len(stamps) < len(stored) or stamps[:TRIAL_FRAMES] != trial:
        return None
    # Where pictures are reordered and timestamps are not, those are really the times of decoding.
    if not is_nearly_sorted(stored) or (reorders and stored == stamps):
        return None
    keys = {pts for pts, is_key in packets if is_key}
    return PacketIndex(stamps, [n for n, pts in enumerate(stamps) if n == 0 or pts in keys])


def is_nearly_sorted(stamps: Sequence[int]) -> bool:
    """Whether timestamps are out of order by no more than a codec's reordering explains."""
    peaks = itertools.accumulate(stamps, max)
    return all(
        peak < later for peak, later in zip(peaks, stamps[2 * MOST_REORDERED :], strict=False)
    )


def _has_one_picture_a_packet(stream: av.VideoStream) -> bool:
    context = stream.codec_context
    layout = stream.container.format.name.split(",")[0]
    timed = layout in PRESENTATION_FORMATS or (layout == "avi" and not context.has_b_frames)
    return timed and (
        context.codec.intra_only or context.codec.canonical_name in ONE_PICTURE_CODECS
    )


def _shown_packets(decoder: Decoder) -> list[tuple[int, bool]] | None:
    """The timestamp of each packet that an edit list keeps, and whether it is a key frame."""
    packets: list[tuple[int, bool]] = []
    codec = decoder.stream.codec_context.codec.canonical_name
    try:
        for place, packet in enumerate(decoder.container.demux(decoder.stream)):
            if not packet.size and packet.pts is None:
                continue
            if packet.pts is None or packet.is_corrupt or not _holds_picture(packet, codec):
                return None
            # A seek would miss new settings for the decoder.
            if packet.has_sidedata("new_extradata") if place else not packet.is_keyframe:
                return None
            if not packet.is_discard:
                packets.append((packet.pts, packet.is_keyframe))
    except av.FFmpegError:
        return None
    return packets


def _holds_picture(packet: "av.Packet[av.VideoStream]", codec: str) -> bool:
    if codec == "vp8":
        return packet.size > 0 and bool(memoryview(packet)[0] & VP8_SHOW_FRAME)
    return packet.size > (MPEG4_PLACEHOLDER_BYTES if codec == "mpeg4" else 0)
