"""`write`: from a frame to a JPEG, AVIF, PNG or TIFF file."""

import dataclasses
import importlib
import os
from pathlib import Path

import numpy as np

from ..atomic import replacing
from ..errors import FastccError
from ..frames.frame import Frame, Image, as_frame, is_rendered
from ..frames.layouts import RgbPixels
from . import depths, exif, profiles, resources, xmp
from .formats import WRITABLE
from .metadata import CLIP, NOTHING, Metadata, as_stored
from .photo import Photo

_MISNAMED = {"raw": "the sensor data", "bmp_webp": "its true format, BMP or WebP"}


def write(path: str | os.PathLike[str], image: Image, like: Photo | None = None, quality: int = 95) -> None:
    """Write a JPEG, AVIF, PNG or TIFF file, as the suffix says, atomically.

    image: a frame from `read`, which keeps its metadata; or any RGB frame or array.
    like: the frame from `read` that an array was made from, to keep its metadata.
    quality: of a JPEG or AVIF, from 1 to 100.

    A photo's own file is replaced only if nothing in it would be lost; see `fastcc.io.losses`.
    """
    kind = _kind(path)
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
        _check_source_is_safe(path, frame, kind)
        pixels = as_stored(pixels, frame.orientation)
    pixels, metadata = depths.fitted(pixels, metadata, frame, kind)
    pixels = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))
    with replacing(path) as file:
        importlib.import_module(f".codecs.{kind}", __package__).encode(file, pixels, metadata, quality)


def losses(photo: Photo, suffix: str) -> list[str]:
    """What a file with this suffix would lack of all that `photo`'s own file holds, each as a phrase.

    `photo` may be as read, or corrected. A RAW file's sensor data counts only under the file's own suffix,
    since developing it is the point of any other.

    >>> losses(Photo(np.zeros((2, 2, 3), np.uint16)), ".jpg")
    ['all but 8 of its 16 bits']
    """
    kind, source = _kind(f"a{suffix}"), photo.metadata.source
    return _losses(photo, kind, replaces=source is not None and source.suffix.lower() == suffix.lower())


def _losses(photo: Photo, kind: str, replaces: bool) -> list[str]:
    old = photo.metadata
    lost = list(old.unkept)
    if old.pictures > 1:
        lost.append(f"all but the first of its {old.pictures} pictures")
    if kind != old.format:
        if replaces:
            lost.append(_MISNAMED.get(old.format, f"its true format, {old.format.upper()}"))
        lost += old.extras.names
    if not _keeps_attachments(photo, kind):
        lost += [name for name in old.attachments.names if name != CLIP or not _keeps_clip(photo, kind)]
    if kind == "avif" and resources.without_thumbnail(old.resources or b""):
        lost.append("the IPTC and Photoshop records")
    if old.format != "raw":
        bits = _bits(photo) or 8 * photo.data.itemsize
        if (kept := depths.stored_bits(photo.data.dtype, bits, kind)) < bits:
            lost.append(f"all but {kept} of its {bits} bits")
    return list(dict.fromkeys(lost))


def _kind(path: str | os.PathLike[str]) -> str:
    kind = WRITABLE.get(Path(path).suffix.lower())
    if kind is None:
        raise FastccError(f"cannot write {path}: end its name with one of {', '.join(WRITABLE)}")
    return kind


def _check_source_is_safe(path: str | os.PathLike[str], photo: Photo, kind: str) -> None:
    try:
        own = photo.metadata.source is not None and photo.metadata.source.samefile(path)
    except OSError:
        own = False
    if own and (lost := _losses(photo, kind, replaces=True)):
        raise FastccError(f"replacing {path} would lose {', '.join(lost)}; write to another name")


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
    """As much of the frame's metadata as still holds in this format."""
    if not isinstance(frame, Photo):
        if frame.profile is not None:
            raise FastccError(
                "a Profile has no ICC form to write; pass like=, the frame that was read with it"
            )
        return Metadata(icc=profiles.standard(frame.encoding) if is_rendered(frame.encoding) else None)
    old = frame.metadata
    attached, clip = _keeps_attachments(frame, kind), _keeps_clip(frame, kind)
    packet = xmp.developed(old.xmp) if old.format == "raw" else old.xmp
    return dataclasses.replace(
        old,
        exif=old.exif and exif.without_thumbnail(old.exif),
        xmp=packet if clip or (attached and old.attachments.content) else xmp.detached(packet),
        resources=old.resources and resources.without_thumbnail(old.resources),
        extras=old.extras if old.format == kind else NOTHING,
        attachments=old.attachments if attached else NOTHING,
        clip=old.clip if clip else None,
        bits=_bits(frame),
    )


def _bits(photo: Photo) -> int | None:
    bits = photo.metadata.bits
    return bits if bits and photo.data.dtype.kind == "u" and photo.white == 2**bits - 1 else None


def _has_its_size(photo: Photo) -> bool:
    return as_stored(photo.data, photo.orientation).shape[:2] == photo.metadata.size


def _keeps_attachments(photo: Photo, kind: str) -> bool:
    return kind == photo.metadata.format and _has_its_size(photo)


def _keeps_clip(photo: Photo, kind: str) -> bool:
    return kind == "jpeg" and bool(photo.metadata.clip) and _has_its_size(photo)
