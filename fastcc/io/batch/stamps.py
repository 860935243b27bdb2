"""Knowing files by their content, whatever their format.

An output holds a stamp: one line of ASCII that its writer stores, uncompressed, wherever the format has
room for a comment. It names the source's content and the settings, and ends in a seal over the output's
own bytes. So a run needs no journal to tell what a file was made from, and whether it was edited since.
Files are read in pieces, and so may be of any size.
"""

import contextlib
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import xxhash

from ...errors import FastccError
from ..metadata import STAMP_PREFIX

# The settings of a picture that replaced its source, and so can never be made again.
IN_PLACE = b"0" * 16
_PADDING = 12
_UNSEALED = b"0" * (16 + _PADDING)
_STAMP = re.compile(
    re.escape(STAMP_PREFIX)
    + rb"(?:2 ([0-9a-f]{44}) ([0-9a-f]{16}) ([0-9a-f]{28})|[0-9a-f]{16} ([0-9a-f]{16}) [0-9a-f]{16})"
)
_LONGEST = 128
_PIECE = 2**18


class Stamp(NamedTuple):
    """Version 0.1.0 wrote no seal, and its `source` is a `size_and_date`."""

    source: bytes
    settings: bytes
    seal: bytes = _UNSEALED

    def __bytes__(self) -> bytes:
        return STAMP_PREFIX + b"2 " + b" ".join(self)

    @property
    def source_size(self) -> int | None:
        return int(self.source[:12], 16) if self.seal else None


def digest(data: bytes) -> bytes:
    return xxhash.xxh3_64_hexdigest(data).encode()


def identify(path: Path) -> bytes:
    """A file's size and the digest of its bytes. The size rules out most matches with no reading."""
    total, size = xxhash.xxh3_128(), 0
    with path.open("rb") as file:
        for piece in _pieces(file):
            total.update(piece)
            size += len(piece)
    return b"%012x" % size + total.hexdigest().encode()


def size_and_date(status: os.stat_result) -> bytes:
    """All that a stamp of version 0.1.0 says about its source, besides the path."""
    import hashlib

    return (
        hashlib.blake2b(b"%d %d" % (status.st_size, status.st_mtime_ns), digest_size=8).hexdigest().encode()
    )


def read_stamp(path: Path, thorough: bool = True) -> Stamp | None:
    """Unless `thorough`, look only near the ends of the file, where comments usually are."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                found = _STAMP.search(file.read(_PIECE // 4))
                if not found:
                    file.seek(max(0, file.seek(0, os.SEEK_END) - _PIECE // 4))
                    found = _STAMP.search(file.read())
                if not found and thorough:
                    found = _first_stamp(file)[0]
            if found:
                return Stamp(*found.groups()[:3]) if found[1] else Stamp(found[4], b"", b"")
    return None


def seal(path: Path, stamp: Stamp) -> None:
    """Finish the stamp in a file that was just written with `bytes(stamp)`."""
    with path.open("r+b") as file:
        found, end = _first_stamp(file)
        if not found or found[0] != bytes(stamp):
            raise FastccError(
                f"a {path.suffix} file cannot record that it was corrected; choose another format"
            )
        value = _seal_of(file, end)
        file.seek(end - len(value))
        file.write(value)


def is_untouched(path: Path) -> bool:
    """Whether every byte is as it was when the file was sealed."""
    with path.open("rb") as file:
        found, end = _first_stamp(file)
        return found is not None and found[3] is not None and found[3] == _seal_of(file, end)


def _pieces(file: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: file.read(_PIECE), b"")


def _first_stamp(file: BinaryIO) -> tuple[re.Match[bytes] | None, int]:
    """The stamp, and where in the file it ends."""
    start = 0
    while True:
        file.seek(start)
        piece = file.read(_PIECE + _LONGEST)
        at = piece.find(STAMP_PREFIX)
        if at >= 0 and (found := _STAMP.search(piece, at)):
            return found, start + found.end()
        if len(piece) < _PIECE + _LONGEST:
            return None, 0
        start += _PIECE


def _seal_of(file: BinaryIO, end: int) -> bytes:
    """The digest of all but the seal, which ends at `end`."""
    total = xxhash.xxh3_64()
    file.seek(0)
    while piece := file.read(min(_PIECE, end - len(_UNSEALED) - file.tell())):
        total.update(piece)
    file.seek(end)
    for piece in _pieces(file):
        total.update(piece)
    return _with_same_crc(total.hexdigest().encode())


def _with_same_crc(digits: bytes) -> bytes:
    """`digits`, and octal padding that gives them the CRC-32 of `_UNSEALED`.

    PNG and Matroska keep such a checksum over their comments, which sealing then leaves true. A CRC is
    linear in the bits, so elimination finds the bits of the padding that cancel the change.
    """
    blank = int.from_bytes(_UNSEALED, "big")

    def change(text: int) -> int:
        return zlib.crc32(text.to_bytes(len(_UNSEALED), "big")) ^ zlib.crc32(_UNSEALED)

    def reduced(crc: int, bits: int) -> tuple[int, int]:
        for other_crc, other_bits in basis:
            if crc ^ other_crc < crc:
                crc, bits = crc ^ other_crc, bits ^ other_bits
        return crc, bits

    basis: list[tuple[int, int]] = []
    for bit in (1 << 8 * place + shift for place in range(_PADDING) for shift in range(3)):
        basis.append(reduced(change(blank ^ bit), bit))
    text = int.from_bytes(digits.ljust(len(_UNSEALED), b"0"), "big")
    return reduced(change(text), text)[1].to_bytes(len(_UNSEALED), "big")
