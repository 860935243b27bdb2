"""Photoshop's image resources, which is where JPEG files keep IPTC captions and keywords."""

import struct
from collections.abc import Iterator

_SIGNATURE = b"8BIM"
_IPTC = 0x0404
_THUMBNAILS = (0x0409, 0x040C)


def iptc(resources: bytes | None) -> bytes | None:
    return next((data for number, _, data in _each(resources or b"") if number == _IPTC), None)


def with_iptc(resources: bytes | None, records: bytes | None) -> bytes | None:
    if not records:
        return resources
    others = b"".join(whole for number, whole, _ in _each(resources or b"") if number != _IPTC)
    return _SIGNATURE + struct.pack(">H2xI", _IPTC, len(records)) + records + bytes(len(records) % 2) + others


def without_thumbnail(resources: bytes) -> bytes:
    return b"".join(whole for number, whole, _ in _each(resources) if number not in _THUMBNAILS)


def _each(resources: bytes) -> Iterator[tuple[int | None, bytes, bytes]]:
    """Each resource's number, whole bytes and data. Whatever is not a resource comes last, with no number."""
    start = 0
    while resources.startswith(_SIGNATURE, start) and start + 12 <= len(resources):
        number, name_length = struct.unpack_from(">HB", resources, start + 4)
        data = start + 12 + name_length // 2 * 2
        size = int.from_bytes(resources[data - 4 : data], "big")
        end = data + size + size % 2
        yield number, resources[start:end], resources[data : data + size]
        start = end
    yield None, resources[start:], b""
