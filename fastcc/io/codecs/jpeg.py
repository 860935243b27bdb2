"""JPEG files. libjpeg-turbo works straight on arrays, without the GIL. All else is carried over."""

import re
import struct
from typing import Any, BinaryIO, NamedTuple

import imagecodecs
import numpy as np
import simplejpeg

from ...errors import FastccError
from .. import exif, xmp
from ..formats import check_size, not_rgb
from ..metadata import CLIP, GAIN_MAP, STAMP_PREFIX, STAMP_REACH, Metadata, Native, appended
from . import jpeg_segments
from .jpeg_segments import APP0, APP1, APP2, APP13, APP14, APP15, COMMENT, LONGEST_BODY, MPF, Segment, pieces

_JFIF = b"JFIF\0"
_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
# After that come an identifier, the whole length and the piece's offset.
_EXTENSION_START = len(_EXTENDED_XMP) + 32 + 4 + 4
_ICC = b"ICC_PROFILE\0"
_PHOTOSHOP = b"Photoshop 3.0\0"
_ISO_GAIN_MAP = b"urn:iso:std:iso:ts:21496"
_GAIN_MAP_SIGNS = (_ISO_GAIN_MAP, b"hdr-gain-map", b"hdrgainmap")
# A thumbnail, the old encoding's colour transform, and an earlier correction's stamp.
_OUTDATED = ((APP0, b"JFXX\0"), (APP14, b"Adobe"), (COMMENT, STAMP_PREFIX))
_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_PROGRESSIVE, _SCAN = 0xC2, 0xDA
_SUBSAMPLINGS = {(1, 1): "444", (2, 1): "422"}
_DOTS_AN_INCH = {1: 1.0, 2: 2.54}
_LONGEST_SIDE = 65500
# libjpeg's warnings that mean lost pixels. Its others are about quirks of sound files.
_DAMAGE = re.compile(r"premature end|bad (Huffman|arithmetic) code|instead of RST", re.IGNORECASE)


class _Extras(NamedTuple):
    """`density` is JFIF's unit, x and y."""

    subsampling: str = "420"
    density: bytes | None = None
    segments: tuple[Segment, ...] = ()


class _Trailer(NamedTuple):
    """All that follows the picture, which ended at `start`, and the segments that announce it."""

    data: bytes = b""
    start: int = 0
    segments: tuple[Segment, ...] = ()


def decode(file: BinaryIO) -> tuple[np.ndarray, Metadata]:
    data = file.read()
    segments, end = jpeg_segments.split(data)
    subsampling = _checked_subsampling(segments)
    _check_scans(segments)
    rest = [
        segment
        for segment in segments
        if (APP0 <= segment.marker <= APP15 or segment.marker == COMMENT)
        and not any(segment.is_a(*kind) for kind in _OUTDATED)
    ]
    density = next((body[2:7] for body in _take(rest, APP0, _JFIF) if len(body) >= 7), None)
    unit, across, down = struct.unpack(">BHH", density or bytes(5))
    scale = _DOTS_AN_INCH.get(unit)
    block, (packet, unjoined) = _take_exif(rest), _take_xmp(rest)
    icc = b"".join(body[2:] for body in sorted(_take(rest, APP2, _ICC), key=lambda body: body[0]))
    resources = b"".join(_take(rest, APP13, _PHOTOSHOP))
    announcing = tuple(s for s in rest if s.is_a(APP2, MPF) or s.is_a(APP2, _ISO_GAIN_MAP))
    rest = [segment for segment in rest if segment not in announcing]
    views = max((jpeg_segments.views(s.body) for s in announcing), default=0) if end < len(data) else 0
    return _pixels(data, end), Metadata(
        "jpeg",
        icc=icc or None,
        exif=block,
        xmp=packet,
        resources=resources,
        dpi=(across * scale, down * scale) if scale and across and down else None,
        extras=Native(_Extras(subsampling, density, (*rest, *unjoined)), tuple(map(_name, rest + unjoined))),
        attachments=Native(_Trailer(data[end:], end, announcing), _trailer_names(data[end:], announcing)),
        unkept=(f"the match between its {views} views, as only the first is corrected",) * (views > 1),
    )


def _checked_subsampling(segments: list[Segment]) -> str:
    frame = next((segment.body for segment in segments if segment.marker in _FRAME_MARKERS), b"")
    bits, height, width, channels = struct.unpack_from(">BHHB", frame)
    check_size(width, height)
    if channels != 3:
        raise not_rgb("gray" if channels == 1 else "CMYK")
    if bits != 8:
        raise FastccError(f"it is a {bits}-bit JPEG; convert it to a TIFF")
    luma, chroma = divmod(frame[7], 16), divmod(frame[10], 16)
    return _SUBSAMPLINGS.get((luma[0] // chroma[0], luma[1] // chroma[1]), "420")


def _check_scans(segments: list[Segment]) -> None:
    """A progressive file that is cut between two scans decodes without a warning, but coarsely."""
    scans = [segment.body for segment in segments if segment.marker == _SCAN]
    if not any(segment.marker == _PROGRESSIVE for segment in segments):
        return
    # For each channel and coefficient, how many low bits are still to come.
    pending: dict[tuple[int, int], int] = {}
    for scan in scans:
        first, last, approximation = scan[-3:]
        pending |= {
            (channel, n): approximation & 15 for channel in scan[1:-3:2] for n in range(first, last + 1)
        }
    if any(pending.values()) or len({channel for channel, _ in pending}) < 3:
        raise FastccError("it is truncated: the last of its progressive scans are missing")


def _pixels(data: bytes, end: int) -> np.ndarray:
    """libjpeg only warns of missing data, and paints it gray. simplejpeg passes the first warning on."""
    try:
        return simplejpeg.decode_jpeg(data, "RGB", strict=True)
    except ValueError as warning:
        if _DAMAGE.search(str(warning)):
            raise FastccError(f"it is damaged ({warning})") from warning
    pixels = imagecodecs.jpeg8_decode(data, outcolorspace="RGB")
    # That warning may hide a later one. A sound picture that ends in gray does not change with more data.
    if (pixels[-1, -1] == 128).all() and not np.array_equal(
        pixels,
        imagecodecs.jpeg8_decode(data[: end - 2] + b"U" * 64 + data[end - 2 : end], outcolorspace="RGB"),
    ):
        raise FastccError("it is damaged: its data ends before the picture does")
    return pixels


def _take(segments: list[Segment], marker: int, prefix: bytes) -> list[bytes]:
    """Remove the segments of one kind, and give their bodies after the prefix."""
    bodies = [segment.body[len(prefix) :] for segment in segments if segment.is_a(marker, prefix)]
    segments[:] = [segment for segment in segments if not segment.is_a(marker, prefix)]
    return bodies


def _take_exif(segments: list[Segment]) -> bytes:
    """A long block goes on in more segments. One with a header of its own is another block, and stays."""
    first, *more = _take(segments, APP1, exif.HEADER) or [b""]
    others = [body for body in more if body.startswith((b"II*\0", b"MM\0*"))]
    segments += [Segment(APP1, exif.HEADER + body) for body in others]
    return b"".join([first, *more[: more.index(others[0]) if others else None]])


def _take_xmp(segments: list[Segment]) -> tuple[bytes | None, list[Segment]]:
    """The packet with its extension joined in, and the segments that could not be."""
    packet, *others = _take(segments, APP1, _XMP) or [b""]
    parts = _take(segments, APP1, _EXTENDED_XMP)
    # Each part starts with the identifier, the whole length and its own offset, so sorting orders them.
    extension = b"".join(part[40:] for part in sorted(parts) if part[:32] in packet)
    if whole := extension and xmp.joined(packet, extension):
        packet, parts = whole, [part for part in parts if part[:32] not in packet]
    bodies = [_XMP + body for body in others] + [_EXTENDED_XMP + part for part in parts]
    return packet or None, [Segment(APP1, body) for body in bodies]


def _name(segment: Segment) -> str:
    return "the comment" if segment.marker == COMMENT else f"the APP{segment.marker - APP0} segment"


def _trailer_names(data: bytes, announcing: tuple[Segment, ...]) -> tuple[str, ...]:
    names: tuple[str, ...] = ()
    if any(sign in data for sign in _GAIN_MAP_SIGNS if announcing):
        names = (GAIN_MAP,)
    elif announcing and b"\xff\xd8\xff" in data:
        names = ("the appended pictures",)
    return (*names, CLIP) if b"ftyp" in data else names or appended(data)


def encode(file: BinaryIO, pixels: np.ndarray, metadata: Metadata, quality: int) -> None:
    if pixels.shape[2] == 4:
        raise FastccError("a JPEG cannot hold alpha; write a PNG or TIFF")
    if max(pixels.shape) > _LONGEST_SIDE:
        raise FastccError(f"a JPEG is at most {_LONGEST_SIDE:,} pixels a side; write a PNG or TIFF")
    extras = metadata.extras.content or _Extras()
    trailer = metadata.attachments.content or _Trailer(metadata.clip or b"")
    # libjpeg-turbo's bound, in untouched pages: a growing buffer would be copied again and again.
    room: Any = np.empty(6 * (pixels.shape[0] + 16) * (pixels.shape[1] + 16) + 2048, np.uint8)
    data = imagecodecs.jpeg8_encode(pixels, quality, subsampling=extras.subsampling, optimize=False, out=room)
    # The encoder starts with a JFIF segment of its own.
    picture = memoryview(data)[4 + int.from_bytes(bytes(data[4:6]), "big") :]

    segments = [*_described(metadata, extras), *trailer.segments, *extras.segments]
    if metadata.stamp:
        # After JFIF and EXIF, which readers look for first, unless that is too far in.
        place = 1 + (0 < len(metadata.exif or b"") < STAMP_REACH)
        segments.insert(place, Segment(COMMENT, metadata.stamp))
    end = 2 + sum(4 + len(segment.body) for segment in segments) + len(picture)
    head = bytearray(b"\xff\xd8")
    for segment in segments:
        if segment.is_a(APP2, MPF):
            shift = end - (len(head) + 4) - (trailer.start - segment.offset)
            segment = segment._replace(body=jpeg_segments.reindexed(segment.body, end, shift))
        head += bytes(segment)
    for part in (head, picture, trailer.data):
        file.write(part)


def _described(metadata: Metadata, extras: _Extras) -> list[Segment]:
    dots = [min(max(round(value), 1), 65535) for value in metadata.dpi or (1, 1)]
    density = extras.density or struct.pack(">BHH", bool(metadata.dpi), *dots)
    icc = list(pieces(metadata.icc or b"", len(_ICC) + 2))
    packet = xmp.with_clip(metadata.xmp, len(metadata.clip)) if metadata.clip else metadata.xmp
    return [
        Segment(APP0, _JFIF + b"\1\1" + density + bytes(2)),
        *_spread(APP1, exif.HEADER, metadata.exif),
        *(Segment(APP1, body) for body in (_xmp_bodies(packet) if packet else ())),
        *(Segment(APP2, _ICC + bytes((n, len(icc))) + piece) for n, (_, piece) in enumerate(icc, 1)),
        *_spread(APP13, _PHOTOSHOP, metadata.resources),
    ]


def _spread(marker: int, prefix: bytes, data: bytes | None) -> list[Segment]:
    return [Segment(marker, prefix + piece) for _, piece in pieces(data or b"", len(prefix))]


def _xmp_bodies(packet: bytes) -> list[bytes]:
    packet, limit = xmp.without_primary_length(packet), LONGEST_BODY - len(_XMP)
    if len(packet) <= limit:
        return [_XMP + packet]
    parts = xmp.split(packet, limit)
    if parts is None or len(parts[0]) > limit:
        raise FastccError("its XMP is over 64 KB, and cannot be divided as a JPEG needs; write a PNG or TIFF")
    packet, extension, name = parts
    return [
        _XMP + packet,
        *(
            _EXTENDED_XMP + name + struct.pack(">II", len(extension), start) + piece
            for start, piece in pieces(extension, _EXTENSION_START)
        ),
    ]
