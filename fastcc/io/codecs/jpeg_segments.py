"""The structure of a JPEG file: its segments, where its picture ends, and the index of any that follow."""

import contextlib
import io
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import FastccError
from ..directories import Reader

APP0, APP1, APP2, APP13, APP14, APP15, COMMENT = 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xEF, 0xFE
LONGEST_BODY = 65533
# Starts the index of the Multi-Picture Format, CIPA DC-007.
MPF = b"MPF\0"
_END = 0xD9
# Not a stuffed zero, a restart, a start of image or fill.
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
_PICTURE_LIST = 0xB002
# The class of panoramas, stereo pairs and multi-angle shots.
_MULTI_FRAME = 2


class Segment(NamedTuple):
    """`offset` is that of the body in the file that it was read from."""

    marker: int
    body: bytes
    offset: int = 0

    def __bytes__(self) -> bytes:
        return struct.pack(">BBH", 0xFF, self.marker, len(self.body) + 2) + self.body

    def is_a(self, marker: int, prefix: bytes = b"") -> bool:
        return self.marker == marker and self.body.startswith(prefix)


def split(data: bytes) -> tuple[list[Segment], int]:
    """The first picture's segments, and the offset at which it ends."""
    segments: list[Segment] = []
    position = 2
    while found := _MARKER.search(data, position):
        marker, start = found[0][1], found.end() + 2
        if marker == _END:
            return segments, found.end()
        position = found.end() + int.from_bytes(data[found.end() : start], "big")
        segments.append(Segment(marker, data[start:position], start))
    raise FastccError("it is truncated: the JPEG data has no end marker")


def pieces(data: bytes, prefix_length: int) -> Iterator[tuple[int, bytes]]:
    """Offsets and parts of `data`, each of which fits a segment after a prefix."""
    size = LONGEST_BODY - prefix_length
    return ((start, data[start : start + size]) for start in range(0, len(data), size))


def views(index: bytes) -> int:
    """How many of an index's pictures are views in their own right, and not previews or maps."""
    order, places = _entries(index)
    return sum(
        struct.unpack_from(f"{order}I", index, place)[0] >> 16 & 0xFF == _MULTI_FRAME for place in places
    )


def reindexed(index: bytes, first_length: int, shift: int) -> bytes:
    """The index for a first picture of a new length, with those after it `shift` bytes further away."""
    edited = bytearray(index)
    order, places = _entries(index)
    for place in places:
        length, offset = struct.unpack_from(f"{order}II", index, place + 4)
        # An editor may have removed a picture and left its entry.
        moved = (length, (offset + shift) % 2**32) if offset else (first_length if length else 0, 0)
        struct.pack_into(f"{order}II", edited, place + 4, *moved)
    return bytes(edited)


def _entries(index: bytes) -> tuple[str, range]:
    """The byte order, and where each picture's 16 bytes are."""
    with contextlib.suppress(ValueError, KeyError, AttributeError):
        reader = Reader(io.BytesIO(index[len(MPF) :]))
        table = reader.directory()[_PICTURE_LIST].value
        start = index.index(table)
        return reader.order, range(start, start + len(table) - 15, 16)
    return ">", range(0)
