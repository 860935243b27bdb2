"""AVIF files. libavif codes the pixels, and the new picture takes the old one's place among the items."""

import dataclasses
import itertools
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import imagecodecs
import numpy as np

from ...errors import FastccError
from .. import exif, profiles
from ..formats import not_rgb
from ..metadata import Metadata, Native
from . import heif_boxes, heif_items
from .heif_boxes import Box, Container, Item, Reference

# The properties that describe the old pixels' encoding and geometry.
_REPLACED = (b"ispe", b"pixi", b"av1C", b"colr", b"clap", b"irot", b"imir", b"a1lx", b"a1op", b"lsel")
# Bits in the third byte of `av1C`.
_DEEP, _TWELVE_BITS, _SUBSAMPLED = 0x40, 0x20, 0x0C
_SUBSAMPLINGS = {0x0C: "420", 0x08: "422"}
# Of 0 to 10. libavif's default takes minutes for a photograph.
_SPEED = 9
_BT709_MATRIX = 1
_STILL_BRANDS = b"avif\0\0\0\0avifmif1"
_LONGEST_SIDE = 32768


class _Extras(NamedTuple):
    """`code_points` stand for `icc`, where the file had no profile of its own."""

    subsampling: str = "444"
    code_points: tuple[int, int] | None = None
    icc: bytes | None = None


def decode(file: BinaryIO) -> tuple[np.ndarray, Metadata]:
    data = file.read()
    container = heif_boxes.parse(data)
    heif_items.check_main_size(container)
    main = container.items[container.primary]
    metadata = heif_items.metadata(container, "avif")
    if any(box.name == b"moov" for box in container.others):
        # Only the still picture: imagecodecs crashes when asked for one frame of an animation.
        data = heif_boxes.packed(dataclasses.replace(container, brands=_STILL_BRANDS, others=[]), None)
    pixels = imagecodecs.avif_decode(data)
    if pixels.ndim != 3 or pixels.shape[2] < 3:
        raise not_rgb("gray")
    parts = (container.items[number].get(b"av1C") for number in container.with_parts([container.primary]))
    coding = next(filter(None, parts))[2]
    coded = None if main.get(b"colr", (b"prof", b"rICC")) else heif_items.code_points(container)
    return _cropped(pixels, main.get(b"clap")), dataclasses.replace(
        metadata,
        bits=(12 if coding & _TWELVE_BITS else 10) if coding & _DEEP else None,
        extras=Native(_Extras(_SUBSAMPLINGS.get(coding & _SUBSAMPLED, "444"), coded, metadata.icc)),
    )


def _cropped(pixels: np.ndarray, aperture: bytes | None) -> np.ndarray:
    """An aperture is four fractions: the width, the height, and its centre's offsets from the picture's."""
    if aperture is None:
        return pixels
    width, height, across, down = (top / bottom for top, bottom in struct.iter_unpack(">iI", aperture))
    left, top = round((pixels.shape[1] - width) / 2 + across), round((pixels.shape[0] - height) / 2 + down)
    return np.ascontiguousarray(pixels[max(top, 0) : top + round(height), max(left, 0) : left + round(width)])


def encode(file: BinaryIO, pixels: np.ndarray, metadata: Metadata, quality: int) -> None:
    if max(pixels.shape) > _LONGEST_SIDE:
        raise FastccError(f"an AVIF is at most {_LONGEST_SIDE:,} pixels a side; write a PNG or TIFF")
    extras = metadata.extras.content or _Extras()
    options: dict[str, Any] = {"speed": _SPEED, "bitspersample": metadata.bits}
    # Where imagecodecs offers a choice, its default matrix turns 8-bit pictures a level greener.
    if quality < 100 and hasattr(imagecodecs.AVIF, "MATRIX_COEFFICIENTS"):
        options["matrix"] = _BT709_MATRIX
    coded = imagecodecs.avif_encode(pixels, quality, pixelformat=f"yuv{extras.subsampling}", **options)
    fresh = heif_boxes.parse(bytes(coded))
    old = metadata.attachments.content or Container(fresh.brands, 1, {1: Item(b"")}, [])
    unused = _unused_numbers(old)
    renumbered = {number: old.primary if number == fresh.primary else next(unused) for number in fresh.items}
    items = old.items | {renumbered[number]: item for number, item in fresh.items.items()}
    references = [
        Reference(k, renumbered[s], tuple(renumbered[n] for n in t)) for k, s, t in fresh.references
    ]

    main = fresh.items[fresh.primary]
    main.properties = [
        *(box for box in main.properties if box.name != b"colr"),
        *_colour_boxes(main, metadata.icc, extras),
        *(box for box in old.items[old.primary].properties if box.name not in _REPLACED),
    ]
    for item in fresh.items.values():
        item.properties += heif_items.turn_boxes(exif.summarise(metadata.exif).orientation)
    for described in (
        metadata.exif and Item(b"Exif", bytes(4) + metadata.exif),
        metadata.xmp and Item(b"mime", metadata.xmp, b"\0" + heif_items.XMP_TYPE),
    ):
        if described:
            items[number := next(unused)] = described
            references.append(Reference(b"cdsc", number, (old.primary,)))
    # Readers look for a gain map only under this brand.
    brands = fresh.brands + b"tmap" * any(item.kind == b"tmap" for item in items.values())
    whole = dataclasses.replace(old, brands=brands, items=items, references=old.references + references)
    file.write(heif_boxes.packed(whole, metadata.stamp))


def _unused_numbers(container: Container) -> Iterator[int]:
    """Groups share the items' numbers, and may name items that are gone."""
    used = set(container.items)
    for group in heif_boxes.boxes(container.groups)[0]:
        used.update(np.frombuffer(group.body, ">u4", len(group.body) // 4).tolist())
    return (number for number in itertools.count(1) if number not in used)


def _colour_boxes(encoded: Item, icc: bytes | None, extras: _Extras) -> list[Box]:
    """The encoder's matrix and range stay. Numbers stand for the profile if they can."""
    points = extras.code_points if extras.icc == icc else None
    if points is None and icc in (None, profiles.standard("srgb")):
        points = profiles.SRGB_CODE_POINTS
    matrix_and_range = (encoded.get(b"colr", b"nclx") or b"")[8:]
    numbered = b"nclx" + struct.pack(">HH", *points or [profiles.UNSPECIFIED] * 2) + matrix_and_range
    return [Box(b"colr", numbered), *([Box(b"colr", b"prof" + icc)] if icc and not points else [])]
