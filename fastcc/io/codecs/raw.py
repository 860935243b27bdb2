"""RAW files, as frames. Estimating reads the mosaic as it is."""

import contextlib
import functools
import io
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import rawpy
from numpy.typing import ArrayLike
from PIL.JpegImagePlugin import JpegImageFile

from ...colour.camera import Camera
from ...colour.shading import Shading
from ...colour.spaces import D65_XYZ, XYZ_TO_SRGB, angular_error
from ...errors import FastccError
from ...frames.frame import Frame, Shot
from .. import exif, profiles
from ..metadata import Metadata, upright
from ..photo import Photo
from .pillow_limit import own_pixel_limit
from .raw_opcodes import shading_of
from .raw_sensor import Sensor, explained, opened
from .raw_tags import RawTags

_BAYER_ORDERS = ("RGGB", "GRBG", "GBRG", "BGGR")
# Degrees within which a matrix's white is taken to be the shot's own: from any maker, and from a Pi, whose
# tuning files' matrices need not keep gray exactly gray.
_SAME_WHITE, _SAME_WHITE_ON_A_PI = 0.1, 2.0


class RawFile(NamedTuple):
    """What a RAW file says about its own picture.

    `camera` is the file's calibration, as editors read it. `as_shot` is the light that the camera chose.
    `exposure` is in stops. `shading` lies over the stored counts, whose EXIF `orientation` this is.
    """

    camera: Camera | None
    as_shot: np.ndarray | None
    shading: Shading | None
    exposure: float
    orientation: int


class RawPhoto(Photo):
    """A photo whose pixels are a RAW file's sensor data, for as long as it has a `raw_path`."""

    file: RawFile

    @property
    def as_shot(self) -> np.ndarray:
        """The light that the camera chose, or daylight if it recorded none."""
        if self.raw_path is None:
            return super().as_shot
        if self.file.as_shot is not None:
            return self.file.as_shot
        return np.ones(3) if self.camera is None else self.camera.xyz_to_camera @ D65_XYZ

    @property
    def shading(self) -> Shading | None:
        if self.raw_path is None:
            return None
        stored = self.file.shading or super().shading
        return stored and turned(stored, self.file.orientation)


def read(
    file: BinaryIO, path: Path, black: ArrayLike | None, white: float | None, camera: Camera | None
) -> Photo:
    tags = RawTags(file)
    tags.refuse_unreadable()
    with explained():
        raw = opened(file)
        block = exif.from_raw(file) or _preview_exif(raw)
        sensor = Sensor(raw, file, tags)
        other = raw.other
        shot = Shot(
            exif.summarise(block).shot.camera_name, other.shutter_speed, other.aperture, other.iso_speed
        )
        block = exif.with_exposure(block, shot, other.timestamp)
        if not sensor.is_rgb:
            return _read_demosaiced(sensor, black, white, block, shot)
        own = _described(sensor, tags)

    red, green, blue, other_green = sensor.black
    if sensor.colours is None:
        data, layout, levels = upright(sensor.visible[..., :3], sensor.orientation), "rgb", [red, green, blue]
    else:
        data, order = _as_bayer(sensor.visible, np.array([0, 1, 2, 1])[sensor.colours], sensor.orientation)
        layout, levels = f"S{order}16", [red, green, other_green if 3 in sensor.colours else green, blue]
    photo = RawPhoto(
        data,
        layout,
        "camera",
        levels if black is None else black,
        sensor.white if white is None else white,
        camera=camera or (None if _follows_the_shot(own, tags) else own.camera),
        **shot._asdict(),
    )
    photo.metadata, photo.raw_path, photo.file = Metadata("raw", exif=block), path.absolute(), own
    return photo


@functools.lru_cache(maxsize=16)
def turned(shading: Shading, orientation: int) -> Shading:
    """Shading over stored pixels, as it lies over the upright picture."""
    if orientation == 1:
        return shading
    corners = upright(np.array([[0, 1], [2, 3]]), orientation)
    down, across = corners[1, 0] - corners[0, 0], corners[0, 1] - corners[0, 0]
    turned = shading.transposed() if abs(down) == 1 else shading
    return turned.cropped((int(across < 0), int(down < 0), np.sign(across), np.sign(down)))


def _described(sensor: Sensor, tags: RawTags) -> RawFile:
    camera = (tags.camera() if tags.is_dng else None) or _listed_camera(sensor.raw)
    gains = np.array(sensor.raw.camera_whitebalance[:3])
    as_shot = gains[1] / gains if ((gains > 0) & np.isfinite(gains)).all() else None
    colours = sensor.colours
    if colours is not None:
        colours = np.roll(colours, np.subtract(sensor.corner, tags.origin), (0, 1))
    shading = shading_of(tags, colours, *sensor.visible.shape[:2])
    if as_shot is not None and not tags.is_dng and sensor.holds_gains(1 / as_shot):
        camera, as_shot = camera and camera.after_gains(1 / as_shot), np.ones(3)
    return RawFile(camera, as_shot, shading, tags.exposure, sensor.orientation)


def _listed_camera(raw: Any) -> Camera | None:
    """From LibRaw's table of cameras, or else from a maker's own matrix."""
    matrix = raw.rgb_xyz_matrix[:3]
    to_srgb, daylight_gains = raw.color_matrix[:, :3], np.array(raw.daylight_whitebalance[:3])
    with contextlib.suppress(FastccError, np.linalg.LinAlgError):
        if not matrix.any():
            matrix = np.linalg.solve(to_srgb * daylight_gains, XYZ_TO_SRGB)
        return Camera(matrix)
    return None


def _follows_the_shot(own: RawFile, tags: RawTags) -> bool:
    """A Raspberry Pi calls whatever light it balanced for "D65". Such a matrix says nothing about lights."""
    if not tags.is_dng or "ColorMatrix2" in tags or own.camera is None or own.as_shot is None:
        return False
    limit = _SAME_WHITE_ON_A_PI if "Raspberry" in str(tags.get("Make")) else _SAME_WHITE
    return bool(angular_error(own.camera.xyz_to_camera @ D65_XYZ, own.as_shot) < limit)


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


def _preview_exif(raw: Any) -> bytes | None:
    """Formats that are not TIFF-based repeat their EXIF in the preview. Read it before unpacking."""
    with contextlib.suppress(rawpy.LibRawNonFatalError, SyntaxError):
        preview = raw.extract_thumb()
        if preview.format == rawpy.ThumbFormat.JPEG:
            with own_pixel_limit():
                block = JpegImageFile(io.BytesIO(preview.data)).info.get("exif", b"")
            return exif.from_raw(io.BytesIO(block.removeprefix(exif.HEADER)))
    return None


def _read_demosaiced(
    sensor: Sensor, black: ArrayLike | None, white: float | None, block: bytes | None, shot: Shot
) -> Photo:
    """Four-colour and diagonal sensors have no RGB mosaic to sample, so they become linear sRGB."""
    checked = Frame(np.zeros((1, 1, 3)), black=black, white=sensor.white if white is None else white)
    red, green, other_green, blue = checked.black
    pixels = sensor.as_linear_srgb(None if black is None else (red, green, blue, other_green), white)
    photo = Photo(pixels, "rgb", "linear", white=65535, **shot._asdict())
    photo.metadata = Metadata("raw", profiles.standard("linear"), block)
    return photo
