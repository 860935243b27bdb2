"""EXIF blocks. They are carried as bytes wherever possible, since maker notes break when moved."""

import contextlib
import datetime
import io
import math
import struct
from fractions import Fraction
from typing import Any, BinaryIO, NamedTuple

from PIL import Image
from PIL.ExifTags import IFD, Base

from ..frames.shot import UNKNOWN_SHOT, Shot
from . import directories
from .directories import ASCII, RATIONAL, SHORT, Directory, Entry, Reader, Run, blob, numbers

HEADER = b"Exif\0\0"
# What one JPEG segment holds.
LONGEST_BLOCK = 65527
# The tags of a TIFF's first directory that describe the photograph, and not how it is stored.
DESCRIPTIVE = frozenset(
    Base[name]
    for names in (
        "DocumentName ImageDescription Make Model PageName Software DateTime Artist HostComputer Copyright",
        "Rating RatingPercent XPTitle XPComment XPAuthor XPKeywords XPSubject",
        "PrintImageMatching ExifOffset GPSInfo",
    )
    for name in names.split()
)
# Maker notes that count their offsets from their own start.
_MOVABLE_NOTES = (b"Apple iOS\0", b"Nikon\0\2", b"FUJIFILM", b"OLYMPUS\0", b"OM SYSTEM\0", b"PENTAX \0")
_SENSOR_DETAILS = (IFD.Interop, Base.MakerNote, Base.ColorSpace, Base.CFAPattern)
_DAMAGE = (SyntaxError, OSError, ValueError, TypeError, KeyError, struct.error)


class Summary(NamedTuple):
    orientation: int = 1
    shot: Shot = UNKNOWN_SHOT
    adobe_rgb: bool = False


class Tree(NamedTuple):
    """A first directory with those below it, its byte order, and the bytes that must not move."""

    order: str
    tags: Directory
    fixed: list[Run]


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


def tree(block: bytes | None) -> Tree:
    with contextlib.suppress(ValueError):
        reader = Reader(io.BytesIO(block or b""))
        tags = reader.directory()
        return Tree(reader.order, tags, fixed_runs(tags, reader.loose()))
    return Tree("<", {}, [])


def maker_note(tags: Directory) -> Entry | None:
    return tags.get(IFD.Exif, {}).get(Base.MakerNote)


def fixed_runs(tags: Directory, loose: list[Run]) -> list[Run]:
    """The maker note, and any loose bytes straight after it: some are longer than they say."""
    note = maker_note(tags)
    if note is None or note.home is None:
        return []
    return [(note.home, note.value), *(run for run in loose if run[0] == note.home + len(note.value))]


def as_block(order: str, tags: Directory) -> bytes | None:
    """A block of these tags. A maker note that can neither stay at its offset nor be moved is left out."""
    note = maker_note(tags)
    if (
        note
        and note.home
        and note.home + len(note.value) + len(directories.packed(tags, order, 0)) > LONGEST_BLOCK
    ):
        details = {tag: entry for tag, entry in tags[IFD.Exif].items() if tag != Base.MakerNote}
        if note.value.startswith(_MOVABLE_NOTES):
            details[Base.MakerNote] = note._replace(home=None)
        tags = tags | {IFD.Exif: details}
    if not tags:
        return None
    fixed = fixed_runs(tags, [])
    start = directories.Space(fixed).take(len(directories.packed(tags, order, 0)))
    block = io.BytesIO(directories.header(order, start))
    for offset, data in (*fixed, (start, directories.packed(tags, order, start))):
        block.seek(offset)
        block.write(data)
    return block.getvalue()


def from_raw(file: BinaryIO) -> bytes | None:
    """The EXIF of a TIFF-based RAW file or of its preview, for the upright picture developed from it."""
    with contextlib.suppress(ValueError):
        reader = Reader(file)
        tags = {tag: entry for tag, entry in reader.directory().items() if tag in DESCRIPTIVE}
        if details := tags.get(IFD.Exif):
            tags[IFD.Exif] = {tag: entry for tag, entry in details.items() if tag not in _SENSOR_DETAILS}
        return as_block(reader.order, tags)
    return None


def with_exposure(block: bytes | None, shot: Shot, taken: datetime.datetime | None = None) -> bytes | None:
    """Add whatever the block lacks of the exposure and the date that LibRaw found."""
    order, tags, _ = tree(block)
    found: Directory = {}
    for tag, value in {Base.ExposureTime: shot.shutter, Base.FNumber: shot.f_number}.items():
        if number := _positive(value):
            ratio = Fraction(min(number, 64000)).limit_denominator(64000)
            found[tag] = numbers(order, RATIONAL, ratio.numerator, ratio.denominator)
    if iso := _positive(shot.iso):
        found[Base.ISOSpeedRatings] = numbers(order, SHORT, min(round(iso), 65535))
    # LibRaw's date for none is the start of 1970.
    if taken and taken.year > 1970:
        found[Base.DateTimeOriginal] = blob(ASCII, f"{taken:%Y:%m:%d %H:%M:%S}\0".encode())
    details = found | tags.get(IFD.Exif, {})
    return as_block(order, tags | {IFD.Exif: details}) if details else block


def with_orientation(block: bytes | None, orientation: int) -> bytes | None:
    if summarise(block).orientation == orientation:
        return block
    order, tags, _ = tree(block)
    entry = numbers(order, SHORT, orientation)
    if not (block and tags):
        return as_block(order, {Base.Orientation: entry})
    (first,) = struct.unpack_from(f"{order}I", block, 4)
    (entries,) = struct.unpack_from(f"{order}H", block, first)
    for place in range(first + 2, first + 2 + 12 * entries, 12):
        if struct.unpack_from(f"{order}H", block, place) == (Base.Orientation,):
            return block[: place + 2] + struct.pack(f"{order}HI4s", *entry[:3]) + block[place + 12 :]
    # A new first directory at the end moves nothing.
    block = without_thumbnail(block)
    start = len(block) + len(block) % 2
    old = directories.header(order, start) + block[directories.HEADER_SIZE :]
    return old.ljust(start, b"\0") + directories.packed(tags | {Base.Orientation: entry}, order, start)


def without_thumbnail(block: bytes) -> bytes:
    """Unlink and blank the thumbnail, which would go on showing the old colours, or what a crop removed."""
    edited = bytearray(block)
    with contextlib.suppress(ValueError, KeyError, struct.error):
        reader = Reader(io.BytesIO(block))
        (entries,) = struct.unpack_from(f"{reader.order}H", block, reader.first)
        link = reader.first + 2 + 12 * entries
        (second,) = struct.unpack_from(f"{reader.order}I", block, link)
        struct.pack_into("I", edited, link, 0)
        tags = reader.directory(second) if second else {}
        (start,), (size,) = (
            tags[tag].numbers(reader.order) for tag in (Base.JpegIFOffset, Base.JpegIFByteCount)
        )
        reader.directory()
        shared = any(start < end and first < start + size for first, end in reader.spans)
        if block.startswith(b"\xff\xd8", start) and not shared:
            edited[start : start + size] = bytes(size if start + size < len(block) else 0)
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
