"""PNG files, through libpng: imageio would read 16 bits as 8."""

import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import imagecodecs
import numpy as np

from ...errors import FastccError
from .. import profiles
from ..formats import check_size, not_rgb
from ..metadata import STAMP_PREFIX, Metadata

_HEADER_END = 33
_XMP = b"XML:com.adobe.xmp\0\0\0\0\0"
_STAMP = b"Software\0"
_KEPT = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"tEXt", b"zTXt", b"iTXt")
_GRAY_TYPES = (0, 4)
_INCHES_A_METRE = 1 / 0.0254
_LARGEST_PROFILE = 2**24


def decode(file: BinaryIO) -> tuple[np.ndarray, Metadata]:
    width, height, _, colour_type = struct.unpack(">16xIIBB", file.read(26))
    check_size(width, height)
    if colour_type in _GRAY_TYPES:
        raise not_rgb("gray")
    file.seek(0)
    data = file.read()
    chunks = list(_chunks(data))
    found = dict(chunks)
    xmp = next((body for _, body in chunks if body.startswith(_XMP)), b"")
    across, down, metric = struct.unpack(">IIB", found.get(b"pHYs", bytes(9)))
    return imagecodecs.png_decode(data), Metadata(
        "png",
        icc=_profile(found),
        exif=found.get(b"eXIf"),
        xmp=xmp.removeprefix(_XMP),
        dpi=(across / _INCHES_A_METRE, down / _INCHES_A_METRE) if metric else None,
        pictures=int.from_bytes(found.get(b"acTL", b"\1")[:4], "big"),
        extras=[c for c in chunks if c[0] in _KEPT and not c[1].startswith((_XMP, _STAMP + STAMP_PREFIX))],
    )


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each chunk's name and body, but for the pixels."""
    start = _HEADER_END
    while start + 12 <= len(data):
        length, name = struct.unpack_from(">I4s", data, start)
        if name == b"IEND":
            return
        if name not in (b"IDAT", b"fdAT"):
            yield name, data[start + 8 : start + 8 + length]
        start += length + 12
    raise FastccError("it is truncated: the PNG data has no end marker")


def _profile(chunks: dict[bytes, bytes]) -> bytes | None:
    if b"iCCP" in chunks:
        return zlib.decompressobj().decompress(chunks[b"iCCP"].partition(b"\0")[2][1:], _LARGEST_PROFILE)
    if b"sRGB" in chunks:
        return profiles.standard("srgb")
    if not (inverse_gamma := int.from_bytes(chunks.get(b"gAMA", b""), "big")):
        return None
    gamma, points = 1e5 / inverse_gamma, profiles.SRGB_CHROMATICITIES
    if b"cHRM" in chunks:
        points = tuple(value / 1e5 for value in struct.unpack(">8I", chunks[b"cHRM"]))
    # Converters write these values by default, on sensor data too, so they say nothing.
    if np.allclose((gamma, *points), (2.2, *profiles.SRGB_CHROMATICITIES), atol=0.01):
        return None
    return profiles.from_gamma(gamma, points)


def encode(file: BinaryIO, pixels: np.ndarray, metadata: Metadata, quality: int) -> None:
    chunks = list(metadata.extras or ())
    if metadata.icc and b"sRGB" not in dict(chunks):
        chunks.append((b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc)))
    if metadata.exif:
        chunks.append((b"eXIf", metadata.exif))
    if metadata.xmp:
        chunks.append((b"iTXt", _XMP + metadata.xmp))
    if metadata.dpi:
        chunks.append((b"pHYs", struct.pack(">IIB", *(round(n * _INCHES_A_METRE) for n in metadata.dpi), 1)))
    if metadata.stamp:
        chunks.append((b"tEXt", _STAMP + metadata.stamp))
    # On photographs, run-length matching compresses as well as the default, several times faster.
    data = memoryview(imagecodecs.png_encode(pixels, strategy=zlib.Z_RLE))
    file.write(data[:_HEADER_END])
    for name, body in chunks:
        file.write(struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body)))
    file.write(data[_HEADER_END:])
