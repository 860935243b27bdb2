"""How long a video file says that it is. FFmpeg reads a truncated one up to the break without complaint."""

import struct
from pathlib import Path
from typing import BinaryIO

_EBML, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
# Phones append data of their own after the last box, so only these boxes are held to their word.
_MEDIA_BOXES = (b"mdat", b"moov", b"moof")


def promised_size(path: Path) -> int:
    """In bytes, for MP4, QuickTime, Matroska and AVI. Otherwise 0, as for a file written while streaming."""
    with path.open("rb") as file:
        start = file.read(8)
        file.seek(0)
        if start[4:] in _FIRST_BOXES:
            return _end_of_boxes(file, path.stat().st_size)
        return _end_of_segment(file) if start[:4] == _EBML else _end_of_chunks(file)


def _end_of_boxes(file: BinaryIO, length: int) -> int:
    end = promised = 0
    while end + 8 <= length:
        file.seek(end)
        size, kind, large = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\xff"))
        if (size := large if size == 1 else size) < 8:
            break
        end += size
        promised = end if kind in _MEDIA_BOXES else promised
    return promised


def _end_of_segment(file: BinaryIO) -> int:
    file.seek(len(_EBML))
    file.seek(min(_element_size(file), 1 << 20), 1)
    size = _element_size(file) if file.read(4) == _SEGMENT else 0
    return size and file.tell() + size


def _element_size(file: BinaryIO) -> int:
    """Leading zeros count the further bytes. All ones means unknown, given as 0."""
    first = file.read(1) or b"\xff"
    length = 9 - first[0].bit_length()
    unknown = (1 << 7 * length) - 1
    return (int.from_bytes(first + file.read(length - 1), "big") & unknown) % unknown


def _end_of_chunks(file: BinaryIO) -> int:
    end = 0
    while (head := file.read(8))[:4] == b"RIFF" and head[4:] != b"\xff" * 4:
        end = file.seek(int.from_bytes(head[4:], "little"), 1)
    return end
