"""`read`: from any picture file to a frame."""

import dataclasses
import importlib
import os
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from ..colour.camera import Camera
from ..errors import FastccError
from . import exif, profiles
from .formats import RAW_SUFFIXES, GrayImageError
from .metadata import Metadata, upright
from .photo import Photo

_SIGNATURES = {
    "jpeg": (b"\xff\xd8\xff",),
    "png": (b"\x89PNG\r\n\x1a\n",),
    "tiff": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "bmp_webp": (b"BM", b"RIFF"),
}


def read(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    black: ArrayLike | None = None,
    white: float | None = None,
    camera: Camera | None = None,
) -> Photo:
    """Read a RAW, JPEG, PNG, TIFF, BMP or WebP file as an upright frame, with every bit.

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
            pixels, metadata = importlib.import_module(f".codecs.{kind}", __package__).decode(file)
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
    start = file.read(8)
    if not start:
        raise FastccError("it is empty")
    kind = next((name for name, signatures in _SIGNATURES.items() if start.startswith(signatures)), None)
    if kind in (None, "tiff") and path.suffix.lower() in RAW_SUFFIXES:
        return "raw"
    if kind is None:
        raise FastccError("it is not a RAW, JPEG, PNG, TIFF, BMP or WebP file; convert it to one")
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
    return photo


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
            metadata = dataclasses.replace(metadata, icc=profiles.standard("srgb"))
        encoding, profile = meaning or ("srgb", None)
    if encoding is None and metadata.format in ("jpeg", "bmp_webp"):
        encoding = "srgb"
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
