"""`read`: from any picture file to a frame."""

import contextlib
import dataclasses
import importlib
import os
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike
from PIL.ExifTags import Base

from ..colour.camera import Camera
from ..errors import FastccError
from . import depths, exif, head_start, profiles, resources, xmp
from .directories import Reader
from .formats import RAW_SUFFIXES, GrayImageError
from .metadata import Metadata, upright
from .photo import Photo

_SIGNATURES = {
    "jpeg": (b"\xff\xd8\xff",),
    "png": (b"\x89PNG\r\n\x1a\n",),
    "tiff": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "bmp_webp": (b"BM", b"RIFF"),
}
_HEIF_BRANDS = {"avif": {b"avif", b"avis"}, "heic": {b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1"}}
_ALWAYS_RENDERED = ("jpeg", "bmp_webp", "heic", "avif")
# A RAW file that is not a TIFF has its XMP near the start, before the sensor data.
_RAW_HEAD = 2**20


def read(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    black: ArrayLike | None = None,
    white: float | None = None,
    camera: Camera | None = None,
) -> Photo:
    """Read a RAW, JPEG, HEIC, AVIF, PNG, TIFF, BMP or WebP file as an upright frame, with every bit.

    encoding, black, white: as for `Frame`, in place of what the file says. A RAW file keeps its encoding.
    camera: the sensor's calibration, for RAW files and other sensor data.
    """
    if not isinstance(path, str | os.PathLike):
        raise FastccError(f"read takes a file's path; got a {type(path).__name__}")
    source = Path(path)
    try:
        if source.exists() and not source.is_file():
            raise FastccError("it is not a file")
        with source.open("rb") as file:
            kind = _format(file, source)
            if kind == "raw":
                return _raw_photo(file, source, black, white, camera)
            file.seek(0)
            codec = importlib.import_module(f".codecs.{kind}", __package__)
            pixels, metadata = head_start.take(file) or codec.decode(file)
        metadata = dataclasses.replace(metadata, size=pixels.shape[:2], source=source.absolute())
        return _photo(pixels, metadata, encoding, black, white, camera)
    except ImportError:
        raise
    except GrayImageError as error:
        raise GrayImageError(f"{path}: {error}") from None
    # Decoders meet damaged files with every kind of exception.
    except Exception as error:
        raise FastccError(f"{path}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    if isinstance(error, FastccError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory to read it"
    return getattr(error, "strerror", None) or f"it is damaged or unsupported ({error})"


def _format(file: BinaryIO, path: Path) -> str:
    start = file.read(256)
    if not start:
        raise FastccError("it is empty")
    kind = next((name for name, signatures in _SIGNATURES.items() if start.startswith(signatures)), None)
    if start[4:8] == b"ftyp":
        brands = {start[place : place + 4] for place in range(8, int.from_bytes(start[:4], "big") % 256, 4)}
        kind = next((name for name, known in _HEIF_BRANDS.items() if known & brands), None)
    if kind in (None, "tiff") and path.suffix.lower() in RAW_SUFFIXES:
        return "raw"
    if kind is None:
        raise FastccError("it is not a RAW, JPEG, HEIC, AVIF, PNG, TIFF, BMP or WebP file; convert it to one")
    if kind == "tiff":
        from .codecs.tiff import holds_raw

        file.seek(0)
        return "raw" if holds_raw(file) else kind
    return kind


def _raw_photo(
    file: BinaryIO, path: Path, black: ArrayLike | None, white: float | None, camera: Camera | None
) -> Photo:
    from .codecs import raw
    from .developing import develop

    photo = raw.read(file, path, black, white, camera)
    if photo.raw_path is not None:
        photo.developer = develop
    photo.metadata = _with_raw_captions(photo.metadata, file, path)
    return photo


def _with_raw_captions(metadata: Metadata, file: BinaryIO, path: Path) -> Metadata:
    """A RAW file's rating, keywords and rights, from its XMP and IPTC."""
    tags = {}
    with contextlib.suppress(ValueError):
        tags = Reader(file).directory()
    packet, iptc = (tags[tag].value if tag in tags else None for tag in (Base.XMLPacket, Base.IPTCNAA))
    file.seek(0)
    packet = packet if tags else xmp.found_in(file.read(_RAW_HEAD))
    return dataclasses.replace(
        metadata, xmp=packet, resources=resources.with_iptc(None, iptc), source=path.absolute()
    )


def _photo(
    pixels: np.ndarray,
    metadata: Metadata,
    encoding: str | None,
    black: ArrayLike | None,
    white: float | None,
    camera: Camera | None,
) -> Photo:
    orientation, shot, adobe_rgb = exif.summarise(metadata.exif)
    if adobe_rgb and not metadata.icc:
        metadata = dataclasses.replace(metadata, icc=profiles.standard("adobergb"))
    profile = None
    if encoding is None and metadata.icc and profiles.describes_rgb(metadata.icc):
        if (meaning := profiles.interpret(metadata.icc)) is None:
            pixels = profiles.convert_to_srgb(pixels, metadata.icc)
            unkept = (*metadata.unkept, "the colour profile, which was converted to sRGB")
            metadata = dataclasses.replace(metadata, icc=profiles.standard("srgb"), unkept=unkept)
        encoding, profile = meaning or ("srgb", None)
    if encoding is None and metadata.format in _ALWAYS_RENDERED:
        encoding = "srgb"
    if pixels.itemsize > 1 and not depths.is_declared(white, encoding, metadata):
        metadata = dataclasses.replace(metadata, peak=depths.peak(pixels))
    photo = Photo(
        upright(pixels, orientation),
        "rgba" if pixels.shape[2] == 4 else "rgb",
        encoding,
        black,
        2**metadata.bits - 1 if white is None and metadata.bits else white,
        camera=camera if encoding in (None, "camera") else None,
        profile=profile,
        **shot._asdict(),
    )
    photo.metadata, photo.orientation = metadata, orientation
    return photo
