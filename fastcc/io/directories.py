"""TIFF directories, in TIFF files and EXIF blocks, as bytes: a tag need not be understood to be kept."""

import os
import struct
from typing import Any, BinaryIO, NamedTuple

from PIL.ExifTags import IFD, Base

BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, DIRECTORY, LONG8, DIRECTORY8 = 1, 2, 3, 4, 5, 7, 13, 16, 18
HEADER_SIZE = 8
# Bytes to a value, by type.
_SIZES = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4), 1)) | {16: 8, 17: 8, 18: 8, 129: 1}
_CODES = {BYTE: "B", SHORT: "H", LONG: "I", RATIONAL: "I", DIRECTORY: "I", LONG8: "Q", DIRECTORY8: "Q"}
_POINTERS = (IFD.Exif, IFD.GPSInfo, IFD.Interop)
# TIFF's, and two of Olympus's for its RAW files.
_CLASSIC_MAGIC = (42, 0x4F52, 0x5352)
_BIG_MAGIC = 43
_DEEPEST = 4
# A shorter gap is padding.
_SHORTEST_RUN = 9


class Entry(NamedTuple):
    """One tag's value. With a `home`, it holds offsets into its file, and is right only there."""

    type: int
    length: int
    value: bytes
    home: int | None = None

    def numbers(self, order: str) -> tuple[int, ...]:
        """Its unsigned integers, if that is what it holds."""
        code = _CODES.get(self.type)
        return (
            struct.unpack(f"{order}{len(self.value) // struct.calcsize(code)}{code}", self.value)
            if code
            else ()
        )


# By tag, an `Entry` or another directory.
Directory = dict[int, Any]
# Bytes, and the offset at which they must stay.
Run = tuple[int, bytes]


def numbers(order: str, type: int, *values: int) -> Entry:
    value = struct.pack(f"{order}{len(values)}{_CODES[type]}", *values)
    return Entry(type, len(value) // _SIZES[type], value)


def blob(type: int, value: bytes) -> Entry:
    return Entry(type, len(value), value)


def header(order: str, first: int) -> bytes:
    return (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", _CLASSIC_MAGIC[0], first)


class Reader:
    """Reads a TIFF structure, and notes which bytes it has accounted for. Damage raises `ValueError`."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.size = file, file.seek(0, os.SEEK_END)
        self.spans: list[tuple[int, int]] = []
        # Entries may share values, but not so often that a small file fills the memory.
        self._allowance = 4 * self.size
        start = self._read(0, HEADER_SIZE)
        self.order = "<" if start.startswith(b"II") else ">"
        magic, self.first = struct.unpack(f"{self.order}2xHI", start)
        if start[:2] not in (b"II", b"MM") or magic not in (*_CLASSIC_MAGIC, _BIG_MAGIC):
            raise ValueError("no TIFF header")
        self._count, self._offset = ("Q", "Q") if magic == _BIG_MAGIC else ("H", "I")
        if magic == _BIG_MAGIC:
            self.first = self._number(HEADER_SIZE, "Q")

    def directory(self, offset: int | None = None, depth: int = 0) -> Directory:
        """The first directory, with those below it. An entry that leads nowhere is left out."""
        offset = self.first if offset is None else offset
        count, width = self._number(offset, self._count), struct.calcsize(self._offset)
        layout = struct.Struct(f"{self.order}HH{self._offset}{width}s")
        start = offset + struct.calcsize(self._count)
        self.spans.append((start, start + count * layout.size + width))
        tags: Directory = {}
        for tag, type, length, field in layout.iter_unpack(self._read(start, count * layout.size)):
            try:
                tags[tag] = self._value(tag, type, length, field, depth)
            except (KeyError, ValueError):
                continue
        return tags

    def loose(self) -> list[Run]:
        """The stretches that no span covers, and that are more than filler."""
        runs, position = [], 0
        for start, end in [*sorted(self.spans), (self.size, self.size)]:
            if start - position >= _SHORTEST_RUN:
                self.file.seek(position)
                data = self.file.read(start - position)
                if data.strip(data[:1]):
                    runs.append((position, data))
            position = max(position, end)
        return runs

    def _value(self, tag: int, type: int, length: int, field: bytes, depth: int) -> Entry | Directory:
        size = length * _SIZES[type]
        if size > len(field):
            (offset,) = struct.unpack(self.order + self._offset, field)
            return Entry(type, length, self._read(offset, size), offset if tag == Base.MakerNote else None)
        entry = Entry(type, length, field[:size])
        if tag in _POINTERS or (type in (DIRECTORY, DIRECTORY8) and tag != Base.SubIFDs):
            (offset,) = entry.numbers(self.order)
            if not offset or depth == _DEEPEST:
                raise ValueError("no directory")
            return self.directory(offset, depth + 1)
        return entry

    def _number(self, offset: int, code: str) -> int:
        return struct.unpack(self.order + code, self._read(offset, struct.calcsize(code)))[0]

    def _read(self, offset: int, size: int) -> bytes:
        if offset + size > self.size or size > self._allowance:
            raise ValueError("a directory points outside the file")
        self._allowance -= size
        self.spans.append((offset, offset + size))
        self.file.seek(offset)
        return self.file.read(size)


def packed(tags: Directory, order: str, start: int) -> bytes:
    """A directory and all below it, to be put at the even offset `start`. Values with a home stay there."""
    table, values = bytearray(struct.pack(f"{order}H", len(tags))), bytearray()
    first_value = start + 2 + 12 * len(tags) + 4
    for tag, entry in sorted(tags.items()):
        offset = first_value + len(values)
        if isinstance(entry, dict):
            values += packed(entry, order, offset)
            entry = numbers(order, LONG if tag in _POINTERS else DIRECTORY, offset)
        field = entry.value
        if len(field) > 4:
            field = struct.pack(f"{order}I", entry.home or offset)
            values += b"" if entry.home else entry.value + bytes(len(entry.value) % 2)
        table += struct.pack(f"{order}HHI4s", tag, entry.type, entry.length, field)
    return bytes(table + bytes(4) + values)


class Space:
    """Hands out even offsets in a new file, in order, around the runs that must stay where they are."""

    def __init__(self, fixed: list[Run]) -> None:
        self._ahead = sorted(((start, start + len(data)) for start, data in fixed), reverse=True)
        self._next = HEADER_SIZE

    def take(self, size: int) -> int:
        while self._ahead and self._ahead[-1][0] < self._next + size:
            end = self._ahead.pop()[1]
            self._next = max(self._next, end + end % 2)
        start = self._next
        self._next += size + size % 2
        return start
