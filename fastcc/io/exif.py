"""EXIF blocks. They are carried as bytes wherever possible, since maker notes break when moved."""

import contextlib
import math
import struct
from fractions import Fraction
from typing import Any, BinaryIO, NamedTuple

from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational

from ..frames.frame import UNKNOWN_SHOT, Shot

HEADER = b"Exif\0\0"
# The tags of a TIFF's first directory that describe the photograph, and not how it is stored.
TEXT_TAGS = (Base.ImageDescription, Base.Make, Base.Model, Base.DateTime, Base.Artist, Base.Copyright)
_DAMAGE = (SyntaxError, OSError, ValueError, TypeError, KeyError, struct.error)


class Summary(NamedTuple):
    orientation: int = 1
    shot: Shot = UNKNOWN_SHOT
    adobe_rgb: bool = False


def parse(block: bytes | None) -> Image.Exif:
    """Damaged EXIF counts as none: the picture is still good."""
    tags = Image.Exif()
    try:
        tags.load(block or b"")
    except _DAMAGE:
        return Image.Exif()
    return tags


def summarise(block: bytes | None) -> Summary:
    if not block:
        return Summary()
    tags = parse(block)
    details = directory(tags, IFD.Exif)
    exposure = [details.get(tag) for tag in (Base.ExposureTime, Base.FNumber, Base.ISOSpeedRatings)]
    orientation = tags.get(Base.Orientation)
    return Summary(
        orientation if isinstance(orientation, int) else 1,
        Shot(_camera_name(tags), *map(_positive, exposure)),
        # Cameras mark Adobe RGB by this index, and embed no profile.
        details.get(Base.ColorSpace) != 1 and directory(tags, IFD.Interop).get(1) == "R03",
    )


def directory(tags: Image.Exif, pointer: int) -> dict[int, Any]:
    with contextlib.suppress(*_DAMAGE):
        return tags.get_ifd(pointer)
    return {}


def from_tiff(file: BinaryIO, developed: bool = False) -> bytes | None:
    """The EXIF of a TIFF-based file as a block of its own.

    A `developed` picture is upright, and has no use for the maker note, which describes sensor data.
    """
    source, tags = Image.Exif(), Image.Exif()
    with contextlib.suppress(*_DAMAGE):
        file.seek(0)
        source.load_from_fp(file)
        kept = TEXT_TAGS if developed else (*TEXT_TAGS, Base.Orientation)
        tags.update({tag: source[tag] for tag in kept if tag in source})
        dropped = (IFD.Interop, Base.MakerNote, Base.ColorSpace) if developed else (IFD.Interop,)
        for pointer in (IFD.Exif, IFD.GPSInfo):
            if values := {t: v for t, v in directory(source, pointer).items() if t not in dropped}:
                tags[pointer] = values
        return tags.tobytes().removeprefix(HEADER) if tags else None
    return None


def with_exposure(block: bytes | None, shot: Shot) -> bytes | None:
    """Add the exposure that LibRaw found to a block that has none."""
    tags = parse(block)
    if directory(tags, IFD.Exif):
        return block
    ratios = {Base.ExposureTime: shot.shutter, Base.FNumber: shot.f_number}
    details: dict[int, Any] = {
        tag: IFDRational(Fraction(v or 0).limit_denominator(64000))
        for tag, v in ratios.items()
        if _positive(v)
    }
    if iso := _positive(shot.iso):
        details[Base.ISOSpeedRatings] = min(round(iso), 65535)
    described = Image.Exif()
    described.update({tag: tags[tag] for tag in TEXT_TAGS if tag in tags} | {IFD.Exif: details})
    return described.tobytes().removeprefix(HEADER)


def without_thumbnail(block: bytes) -> bytes:
    """Unlink the second directory, whose thumbnail would go on showing the old colours."""
    order = "<" if block.startswith(b"II") else ">"
    edited = bytearray(block)
    with contextlib.suppress(struct.error):
        (first,) = struct.unpack_from(f"{order}I", block, 4)
        (entries,) = struct.unpack_from(f"{order}H", block, first)
        struct.pack_into("I", edited, first + 2 + 12 * entries, 0)
    return bytes(edited)


def _camera_name(tags: Image.Exif) -> str | None:
    make, model = (str(tags.get(tag, "")).partition("\0")[0].strip() for tag in (Base.Make, Base.Model))
    brand = make.partition(" ")[0]
    return (model if model.lower().startswith(brand.lower()) else f"{brand} {model}".strip()) or None


def _positive(value: Any) -> float | None:
    with contextlib.suppress(TypeError, ValueError, IndexError, ZeroDivisionError):
        number = float(value[0] if isinstance(value, tuple) else value)
        return number if 0 < number < math.inf else None
    return None
