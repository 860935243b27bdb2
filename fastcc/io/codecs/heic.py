"""HEIC files, read through libheif. They are not written: HEVC's usual encoder is under the GPL."""

import dataclasses
from typing import BinaryIO

import numpy as np
import pi_heif

from ..formats import not_rgb
from ..metadata import Metadata
from . import alpha, heif_boxes, heif_items
from .heif_boxes import Container


def decode(file: BinaryIO) -> tuple[np.ndarray, Metadata]:
    data = file.read()
    container = heif_boxes.parse(data)
    heif_items.check_main_size(container)
    metadata = heif_items.metadata(container, "heic")
    if heif_items.orientation(container.items[container.primary]) != 1:
        data = _unturned(container)
    pictures = pi_heif.open_heif(data, convert_hdr_to_8bit=False, hdr_to_16bit=False, remove_stride=False)
    picture = pictures[pictures.primary_index]
    if not picture.mode.startswith("RGB"):
        raise not_rgb("gray")
    width, height = picture.size
    channels, deep = 3 + picture.has_alpha, picture.info["bit_depth"] > 8
    rows = np.frombuffer(picture.data, np.uint16 if deep else np.uint8).reshape(height, -1)
    # A view would not keep libheif's memory alive.
    pixels = rows[:, : width * channels].copy().reshape(height, width, channels)
    bits = picture.info["bit_depth"] if deep else None
    if picture.premultiplied_alpha:
        pixels = alpha.unassociated(pixels, bits)
    return pixels, dataclasses.replace(metadata, bits=bits)


def _unturned(container: Container) -> bytes:
    """libheif would turn the pixels, but EXIF's sizes and XMP's face regions are in the stored ones."""
    items = {
        number: dataclasses.replace(
            item, properties=[p for p in item.properties if p.name not in (b"irot", b"imir")]
        )
        for number, item in container.items.items()
    }
    return heif_boxes.packed(dataclasses.replace(container, items=items, others=[], rest=b""), None)
