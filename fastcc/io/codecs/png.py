"""PNG files, through libpng: imageio would read 16 bits as 8."""

import contextlib
import struct
import zlib
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np

from ...errors import FastccError
from .. import exif, profiles, resources
from ..formats import check_size, not_rgb
from ..metadata import GAIN_MAP, STAMP_PREFIX, Metadata, Native, appended

_HEADER_END = 33
_END_SIZE = 12
_XMP = b"XML:com.adobe.xmp\0"
# How ImageMagick, GIMP and ExifTool keep IPTC in a text chunk.
_IPTC = b"Raw profile type iptc\0"
_STAMP = b"Software\0"
_TEXT = (b"tEXt", b"zTXt", b"iTXt")
_COLOUR = (b"iCCP", b"gAMA", b"cHRM", b"sRGB", b"cICP")
# These belong to the old pixels' encoding, or to the animation.
_OUTDATED = (b"PLTE", b"tRNS", b"hIST", b"sBIT", b"iDOT", b"acTL", b"fcTL")
_GAIN_MAP = (b"gmAP", b"gdAT")
# A capital last letter forbids copying a chunk to new pixels without knowing what it means. These are known.
_STILL_TRUE = (b"bKGD", b"tIME", b"sPLT", b"sCAL", b"sTER", b"pCAL", b"mDCV", b"cLLI", *_GAIN_MAP)
_UNREMARKABLE = (b"bKGD", b"tIME", b"sPLT", b"pHYs")
_GRAY_TYPES = (0, 4)
_PALETTE_TYPE = 3
_INCHES_A_METRE = 1 / 0.0254
_LARGEST_INFLATED = 2**26


class _Chunk(NamedTuple):
    name: bytes
    body: bytes
    after_pixels: bool = False

    def __bytes__(self) -> bytes:
        check = zlib.crc32(self.name + self.body)
        return struct.pack(">I", len(self.body)) + self.name + self.body + struct.pack(">I", check)

    def is_text(self, keyword: bytes) -> bool:
        return self.name in _TEXT and self.body.startswith(keyword)


class _Extras(NamedTuple):
    """`colour` holds the chunks that `icc` was made from."""

    chunks: tuple[_Chunk, ...] = ()
    colour: tuple[_Chunk, ...] = ()
    icc: bytes | None = None


def decode(file: BinaryIO) -> tuple[np.ndarray, Metadata]:
    data = file.read()
    width, height, _, colour_type = struct.unpack_from(">16xIIBB", data)
    check_size(width, height)
    if colour_type in _GRAY_TYPES:
        raise not_rgb("gray")
    chunks, end = _chunks(data)
    found = {name: body for name, body, _ in chunks}
    icc = _profile(found)
    across, down, metric = struct.unpack(">IIB", found.get(b"pHYs", bytes(9)))
    packet = next((chunk for chunk in chunks if chunk.is_text(_XMP) and _text(chunk)), None)
    iptc = next((chunk for chunk in chunks if chunk.is_text(_IPTC) and _resources(chunk)), None)
    rest = [
        _in_rgb(chunk, found) if colour_type == _PALETTE_TYPE else chunk
        for chunk in chunks
        if chunk not in (packet, iptc)
        and chunk.name not in (*_COLOUR, *_OUTDATED, b"eXIf")
        and not chunk.is_text(_STAMP + STAMP_PREFIX)
    ]
    unsafe = [chunk for chunk in rest if chunk.name[3:].isupper() and chunk.name not in _STILL_TRUE]
    unsafe_names = {chunk.name for chunk in unsafe}
    kept = tuple(chunk for chunk in rest if chunk.name not in unsafe_names and chunk.name not in _GAIN_MAP)
    gain_map = [chunk for chunk in rest if chunk.name in _GAIN_MAP]
    colour = tuple(chunk for chunk in chunks if chunk.name in _COLOUR)
    # An animation's first frame may be apart from the still picture.
    apart = b"acTL" in found and not any(c.name == b"fcTL" and not c.after_pixels for c in chunks)
    return imagecodecs.png_decode(data), Metadata(
        "png",
        icc=icc,
        exif=found.get(b"eXIf", b"").removeprefix(exif.HEADER),
        xmp=packet and _text(packet),
        resources=iptc and _resources(iptc),
        dpi=(across / _INCHES_A_METRE, down / _INCHES_A_METRE) if metric and across and down else None,
        pictures=int.from_bytes(found.get(b"acTL", b"\1")[:4], "big") + apart,
        extras=Native(
            _Extras(kept, colour, icc), tuple(_name(c) for c in kept if c.name not in _UNREMARKABLE)
        ),
        attachments=Native((gain_map, data[end:]), (*map(_name, gain_map), *appended(data[end:]))),
        unkept=tuple(map(_name, unsafe)),
    )


def _chunks(data: bytes) -> tuple[list[_Chunk], int]:
    """Every chunk but the pixels, and the offset at which the picture ends."""
    chunks: list[_Chunk] = []
    start, after_pixels = _HEADER_END, False
    while start + 12 <= len(data):
        length, name = struct.unpack_from(">I4s", data, start)
        if name == b"IEND":
            return chunks, start + _END_SIZE
        if name in (b"IDAT", b"fdAT"):
            after_pixels = True
        else:
            chunks.append(_Chunk(name, data[start + 8 : start + 8 + length], after_pixels))
        start += length + 12
    raise FastccError("it is truncated: the PNG data has no end marker")


def _name(chunk: _Chunk) -> str:
    if chunk.name in _GAIN_MAP:
        return GAIN_MAP
    return "the text" if chunk.name in _TEXT else f"the {ascii(chunk.name)[2:-1]} chunk"


def _in_rgb(chunk: _Chunk, found: dict[bytes, bytes]) -> _Chunk:
    """A palette picture is written as RGB, so its background colour cannot stay an index."""
    if chunk.name != b"bKGD":
        return chunk
    colour = found[b"PLTE"][3 * chunk.body[0] :][:3].ljust(3, b"\0")
    return chunk._replace(body=struct.pack(">3H", *colour))


def _inflated(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    whole = inflater.decompress(data, _LARGEST_INFLATED)
    if inflater.unconsumed_tail:
        raise FastccError(f"it has a chunk of over {_LARGEST_INFLATED >> 20} MB of metadata")
    return whole


def _text(chunk: _Chunk) -> bytes | None:
    """None if it is damaged, and then the chunk is carried as it is."""
    rest = chunk.body.partition(b"\0")[2]
    with contextlib.suppress(zlib.error, IndexError):
        if chunk.name == b"iTXt":
            text = rest[2:].split(b"\0", 2)[2]
            return _inflated(text) if rest[0] else text
        return _inflated(rest[1:]) if chunk.name == b"zTXt" else rest
    return None


def _resources(chunk: _Chunk) -> bytes | None:
    """The text is a name, a length and lines of hexadecimal: of resources, or of bare IPTC records."""
    with contextlib.suppress(ValueError, IndexError):
        data = bytes.fromhex((_text(chunk) or b"").split(b"\n", 3)[3].decode())
        return data if data.startswith(b"8BIM") else resources.with_iptc(None, data)
    return None


def _profile(chunks: dict[bytes, bytes]) -> bytes | None:
    """From the colour chunks, in the standard's order of precedence."""
    if b"cICP" in chunks:
        primaries, transfer, _, full_range = chunks[b"cICP"]
        icc = profiles.from_code_points(primaries, transfer)
        if not full_range:
            raise FastccError(
                "its cICP chunk says that it has video's narrow range; convert it to full range"
            )
        return icc
    if b"iCCP" in chunks:
        return _inflated(chunks[b"iCCP"].partition(b"\0")[2][1:])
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
    extras = metadata.extras.content or _Extras()
    gain_map, trailer = metadata.attachments.content or ((), b"")
    chunks = [*(extras.colour if extras.icc == metadata.icc else ()), *extras.chunks, *gain_map]
    names = {chunk.name for chunk in chunks}
    if metadata.icc and not names & {b"sRGB", b"iCCP"}:
        chunks.append(_Chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc)))
    if metadata.exif:
        chunks.append(_Chunk(b"eXIf", metadata.exif))
    if metadata.xmp:
        chunks.append(_Chunk(b"iTXt", _XMP + bytes(4) + metadata.xmp))
    if held := metadata.resources:
        lines = f"\niptc\n{len(held):8}\n" + held.hex("\n", -36) + "\n"
        chunks.append(_Chunk(b"zTXt", _IPTC + b"\0" + zlib.compress(lines.encode())))
    if metadata.dpi and b"pHYs" not in names:
        dots = (min(round(value * _INCHES_A_METRE), 2**31 - 1) for value in metadata.dpi)
        chunks.append(_Chunk(b"pHYs", struct.pack(">IIB", *dots, 1)))
    if metadata.stamp:
        chunks.insert(0, _Chunk(b"tEXt", _STAMP + metadata.stamp))
    # On photographs, run-length matching compresses as well as the default, several times faster.
    data = memoryview(imagecodecs.png_encode(pixels, strategy=zlib.Z_RLE))
    before, after = (b"".join(bytes(c) for c in chunks if c.after_pixels == side) for side in (False, True))
    for part in (data[:_HEADER_END], before, data[_HEADER_END:-_END_SIZE], after, data[-_END_SIZE:], trailer):
        file.write(part)
