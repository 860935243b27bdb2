"""RAW files, through LibRaw. Estimating reads the mosaic as it is."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import rawpy
from PIL.JpegImagePlugin import JpegImageFile

from ...colour.camera import Camera
from ...colour.spaces import XYZ_TO_SRGB
from ...errors import FastccError
from ...frames.frame import Shot
from .. import exif, profiles
from ..formats import check_size, not_rgb
from ..metadata import Metadata, upright
from ..photo import Photo
from .pillow_limit import own_pixel_limit

# LibRaw's `flip`, as an EXIF orientation.
ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)
_BAYER_ORDERS = ("RGGB", "GRBG", "GBRG", "BGGR")


@contextlib.contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except rawpy.LibRawError as error:
        reason = " ".join(part.decode() if isinstance(part, bytes) else str(part) for part in error.args)
        raise FastccError(f"it is damaged, or a RAW format that LibRaw does not know ({reason})") from error


def opened(file: BinaryIO) -> Any:
    raw = rawpy.RawPy()
    file.seek(0)
    raw.open_buffer(file)
    check_size(raw.sizes.raw_width, raw.sizes.raw_height)
    return raw


def read(file: BinaryIO, path: Path, camera: Camera | None) -> Photo:
    with explained():
        # Never closed: the frame is a view of LibRaw's memory, and keeps it alive.
        raw = opened(file)
        block = exif.from_tiff(file, developed=True) or _preview_exif(raw)
        raw.unpack()
        other = raw.other
        shot = Shot(
            exif.summarise(block).shot.camera_name, other.shutter_speed, other.aperture, other.iso_speed
        )
        block = exif.with_exposure(block, shot)
        if raw.num_colors == 1:
            raise not_rgb("gray")
        sensor = raw.raw_image_visible
        if raw.color_desc != b"RGBG" or sensor.shape[:2] != (raw.sizes.height, raw.sizes.width):
            return _read_demosaiced(raw, block, shot)

    orientation = ORIENTATIONS[raw.sizes.flip & 7]
    red, green, blue, other_green = raw.black_level_per_channel
    if sensor.ndim == 3:
        data, layout, black = upright(sensor[..., :3], orientation), "rgb", [red, green, blue]
    else:
        data, order = _as_bayer(sensor, site_colours(raw), orientation)
        layout, black = (
            f"S{order}16",
            [red, green, other_green if raw.raw_pattern.max() == 3 else green, blue],
        )
    camera = camera or _camera(raw, path)
    photo = Photo(data, layout, "camera", black, white_level(raw), camera=camera, **shot._asdict())
    photo.metadata, photo.raw_path = Metadata("raw", exif=block), path.absolute()
    return photo


def site_colours(raw: Any) -> np.ndarray:
    """One period of the visible mosaic: 0 for red, 1 for green and 2 for blue."""
    pattern = np.roll(raw.raw_pattern, (-raw.sizes.top_margin, -raw.sizes.left_margin), (0, 1))
    return np.where(pattern == 3, 1, pattern)


def _as_bayer(mosaic: np.ndarray, colours: np.ndarray, orientation: int) -> tuple[np.ndarray, str]:
    """An upright Bayer mosaic and its order: a view if the sensor has one."""
    period = len(colours)
    # One period that ends as the mosaic does, and so starts as it does after a flip.
    rows, columns = (np.arange(period + size % period) % period for size in mosaic.shape)
    colours = upright(colours[np.ix_(rows, columns)], orientation)[:period, :period]
    mosaic = upright(mosaic, orientation)
    order = "".join("RGB"[colour] for colour in colours.flat)
    if order in _BAYER_ORDERS:
        return mosaic, order

    # X-Trans and the like: each Bayer site takes the nearest sample of its colour.
    height, width = (size // period * period for size in mosaic.shape)
    bayer = np.empty((height, width), mosaic.dtype)
    for y, x in np.ndindex(period, period):
        sites = np.argwhere(colours == y % 2 + x % 2)
        top, left = sites[((sites - (y, x)) ** 2).sum(axis=1).argmin()]
        bayer[y::period, x::period] = mosaic[top:height:period, left:width:period]
    return np.pad(bayer, [(0, size % period) for size in mosaic.shape], "reflect"), "RGGB"


def white_level(raw: Any) -> float:
    """Many sensors stop being linear below the format's maximum, at a level that the maker records."""
    levels = [level for level in raw.camera_white_level_per_channel or () if level > raw.white_level / 2]
    return min([raw.white_level, *levels])


def _camera(raw: Any, path: Path) -> Camera | None:
    matrix = raw.rgb_xyz_matrix[:3]
    to_srgb, daylight_gains = raw.color_matrix[:, :3], np.array(raw.daylight_whitebalance[:3])
    # A DNG's own matrix includes any gains already in its data, which LibRaw's table cannot know.
    with contextlib.suppress(FastccError, np.linalg.LinAlgError):
        if to_srgb.any() and daylight_gains.all() and (path.suffix.lower() == ".dng" or not matrix.any()):
            matrix = np.linalg.solve(to_srgb * daylight_gains, XYZ_TO_SRGB)
        return Camera(matrix)
    return None


def _preview_exif(raw: Any) -> bytes | None:
    """Formats that are not TIFF-based repeat their EXIF in the preview. Read it before unpacking."""
    with contextlib.suppress(rawpy.LibRawNonFatalError, SyntaxError):
        preview = raw.extract_thumb()
        if preview.format == rawpy.ThumbFormat.JPEG:
            with own_pixel_limit():
                block = JpegImageFile(io.BytesIO(preview.data)).info.get("exif", b"")
            return exif.from_tiff(io.BytesIO(block.removeprefix(exif.HEADER)), developed=True)
    return None


def _read_demosaiced(raw: Any, block: bytes | None, shot: Shot) -> Photo:
    """Four-colour and diagonal sensors have no RGB mosaic to sample, so they become linear sRGB."""
    pixels = raw.postprocess(gamma=(1, 1), no_auto_bright=True, output_bps=16)
    photo = Photo(pixels, "rgb", "linear", white=65535, **shot._asdict())
    photo.metadata = Metadata("raw", profiles.standard("linear"), block)
    return photo
