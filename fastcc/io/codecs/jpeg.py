"""JPEG files. Pillow reads the header, and libjpeg-turbo works straight on arrays, without the GIL."""

import struct
from typing import Any, BinaryIO, NamedTuple

import imagecodecs
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile, get_sampling

from ...errors import FastccError
from .. import exif
from ..formats import check_size, not_rgb
from ..metadata import STAMP_PREFIX, Metadata
from .pillow_limit import own_pixel_limit

_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_ICC = b"ICC_PROFILE\0"
_APP0, _APP1, _APP2, _COMMENT = 0xE0, 0xE1, 0xE2, 0xFE
_LONGEST_SEGMENT = 65533
_LONGEST_SIDE = 65500
_ICC_PIECE = _LONGEST_SEGMENT - len(_ICC) - 2


class _Extras(NamedTuple):
    subsampling: str = "420"
    segments: tuple[tuple[int, bytes], ...] = ()


def decode(file: BinaryIO) -> tuple[np.ndarray, Metadata]:
    with own_pixel_limit():
        header = JpegImageFile(file)
    check_size(*header.size)
    if header.mode != "RGB":
        raise not_rgb("gray" if header.mode == "L" else header.mode)
    scan_start = file.tell()
    file.seek(0)
    data = file.read()
    # libjpeg would fill the missing part with gray.
    if data.rfind(b"\xff\xd9", scan_start) < 0:
        raise FastccError("it is truncated: the JPEG data has no end marker")

    segments = tuple(
        (_COMMENT if name == "COM" else _APP0 + int(name[3:]), body)
        for name, body in header.applist
        if _is_descriptive(name, body)
    )
    info = header.info
    return imagecodecs.jpeg8_decode(data, outcolorspace="RGB"), Metadata(
        "jpeg",
        icc=info.get("icc_profile"),
        exif=info.get("exif", b"").removeprefix(exif.HEADER),
        xmp=info.get("xmp"),
        dpi=info.get("dpi") if info.get("jfif_unit") else None,
        extras=_Extras({0: "444", 1: "422"}.get(get_sampling(header), "420"), segments),
    )


def _is_descriptive(name: str, body: bytes) -> bool:
    """Captions, IPTC and extended XMP. Other segments describe the old encoding, or point into it."""
    if name == "COM":
        return not body.startswith(STAMP_PREFIX)
    return name == "APP13" or body.startswith(b"http://ns.adobe.com/xmp/extension/")


def encode(file: BinaryIO, pixels: np.ndarray, metadata: Metadata, quality: int) -> None:
    if pixels.shape[2] == 4:
        raise FastccError("a JPEG cannot hold alpha; write a PNG or TIFF")
    if max(pixels.shape) > _LONGEST_SIDE:
        raise FastccError(f"a JPEG is at most {_LONGEST_SIDE:,} pixels a side; write a PNG or TIFF")
    extras = metadata.extras or _Extras()
    density = [min(max(round(value), 1), 65535) for value in metadata.dpi or (1, 1)]
    segments = [(_APP0, b"JFIF\0\1\1" + struct.pack(">BHHH", bool(metadata.dpi), *density, 0))]
    if metadata.exif:
        segments.append((_APP1, exif.HEADER + metadata.exif))
    if metadata.xmp:
        segments.append((_APP1, _XMP + metadata.xmp))
    if icc := metadata.icc:
        pieces = [icc[start : start + _ICC_PIECE] for start in range(0, len(icc), _ICC_PIECE)]
        segments += [(_APP2, _ICC + bytes((n, len(pieces))) + piece) for n, piece in enumerate(pieces, 1)]
    segments += extras.segments
    if metadata.stamp:
        segments.append((_COMMENT, metadata.stamp))

    file.write(b"\xff\xd8")
    for marker, body in segments:
        if len(body) > _LONGEST_SEGMENT:
            raise FastccError("its EXIF or XMP is over the 64 KB that a JPEG can hold; write a PNG or TIFF")
        file.write(struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body)
    # libjpeg-turbo's bound, in untouched pages: a growing buffer would be copied again and again.
    room: Any = np.empty(6 * (pixels.shape[0] + 16) * (pixels.shape[1] + 16) + 2048, np.uint8)
    data = imagecodecs.jpeg8_encode(pixels, quality, subsampling=extras.subsampling, optimize=False, out=room)
    # The encoder starts with a JFIF segment of its own.
    file.write(memoryview(data)[4 + int.from_bytes(bytes(data[4:6]), "big") :])
