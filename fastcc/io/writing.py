"""`write`: from a frame to a JPEG, PNG or TIFF file."""

import dataclasses
import importlib
import os
from pathlib import Path

import numpy as np

from ..atomic import replacing
from ..colour.spaces import SRGB_CURVE
from ..errors import FastccError
from ..frames.frame import Frame, Image, as_frame, is_rendered
from ..frames.layouts import RgbPixels
from . import exif, profiles
from .formats import WRITABLE
from .metadata import Metadata, as_stored
from .photo import Photo
from .previews import in_srgb_primaries

_STRIP_ROWS = 64


def write(path: str | os.PathLike[str], image: Image, like: Photo | None = None, quality: int = 95) -> None:
    """Write a JPEG, PNG or TIFF file, as the suffix says, atomically.

    image: a frame from `read`, which keeps its metadata; or any RGB frame or array.
    like: the frame from `read` that an array was made from, to keep its metadata.
    quality: of a JPEG, from 1 to 100.
    """
    kind = WRITABLE.get(Path(path).suffix.lower())
    if kind is None:
        raise FastccError(f"cannot write {path}: end its name with one of {', '.join(WRITABLE)}")
    check_quality(quality)
    if like is not None and not isinstance(like, Photo):
        raise FastccError(f"like must be a frame from fastcc.read; got a {type(like).__name__}")
    frame = (
        image
        if like is None
        else like.holding(_rgb(image) if isinstance(image, Frame) else np.asarray(image))
    )
    frame = as_frame(frame)
    pixels, metadata = _rgb(frame), _metadata(frame, kind)
    if isinstance(frame, Photo):
        pixels = as_stored(pixels, frame.orientation)
    pixels, metadata = _fitted(pixels, metadata, frame, kind)
    pixels = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))
    with replacing(path) as file:
        importlib.import_module(f".codecs.{kind}", __package__).encode(file, pixels, metadata, quality)


def losses(photo: Photo, suffix: str) -> list[str]:
    """What a file with this suffix would lack of all that `photo`'s own file holds, each as a phrase.

    `photo` may be as read, or corrected.
    """
    old, lost = photo.metadata, []
    if old.format == "raw":
        lost.append("the sensor data")
    if old.pictures > 1:
        lost.append(f"all but the first of its {old.pictures} pictures")
    return lost


def check_quality(quality: int) -> None:
    if quality not in range(1, 101):
        raise FastccError(f"quality must be a whole number from 1 to 100; got {quality!r}")


def _rgb(frame: Frame) -> np.ndarray:
    if not isinstance(frame.pixels, RgbPixels):
        raise FastccError(
            f"cannot write a {frame.layout} frame; pass RGB, or develop a RAW file with .balanced()"
        )
    if frame.layout in ("rgb", "rgba"):
        return frame.data[:, : frame.width]
    colours, alpha = frame.pixels.rgb[:, : frame.width, :3], frame.pixels.alpha
    return colours if alpha is None else np.dstack([colours, alpha])


def _metadata(frame: Frame, kind: str) -> Metadata:
    if isinstance(frame, Photo):
        old = frame.metadata
        return dataclasses.replace(
            old,
            exif=old.exif and exif.without_thumbnail(old.exif),
            extras=old.extras if old.format == kind else None,
            bits=old.bits
            if frame.data.dtype.kind == "u" and frame.white == 2 ** (old.bits or 0) - 1
            else None,
        )
    if frame.profile is not None:
        raise FastccError("a Profile has no ICC form to write; pass like=, the frame that was read with it")
    return Metadata(icc=profiles.standard(frame.encoding) if is_rendered(frame.encoding) else None)


def _fitted(pixels: np.ndarray, metadata: Metadata, frame: Frame, kind: str) -> tuple[np.ndarray, Metadata]:
    """The pixels in a type that the format holds. TIFF holds them all."""
    dtype = pixels.dtype
    full_integers = dtype.kind == "u" and not metadata.bits
    if kind == "tiff" or (full_integers and dtype.itemsize <= (2 if kind == "png" else 1)):
        return pixels, metadata
    if kind == "png" and not metadata.bits:
        raise FastccError(f"a PNG holds uint8 or uint16, and would lose {dtype} values; write a TIFF")

    reduced = np.empty(pixels.shape, np.uint16 if kind == "png" else np.uint8)
    white = frame.white or (1.0 if dtype.kind == "f" else np.iinfo(dtype).max)
    black = np.array(frame.black, np.float32)[[0, 1, 3]] / np.float32(white)
    # Eight linear bits would band, and viewers would show them dark.
    needs_curve = kind == "jpeg" and frame.encoding in ("camera", "linear")
    for top in range(0, len(pixels), _STRIP_ROWS):
        strip = np.nan_to_num(pixels[top : top + _STRIP_ROWS].astype(np.float32) / np.float32(white))
        if needs_curve:
            linear = (strip[..., :3] - black) / (1 - black)
            strip[..., :3] = SRGB_CURVE.encode(in_srgb_primaries(linear, frame))
        reduced[top : top + _STRIP_ROWS] = strip.clip(0, 1) * np.iinfo(reduced.dtype).max + 0.5
    return reduced, dataclasses.replace(metadata, bits=None, icc=None if needs_curve else metadata.icc)
