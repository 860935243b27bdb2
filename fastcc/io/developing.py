"""From a RAW file and a light to an sRGB picture."""

import dataclasses
import functools

import numpy as np

from ..colour.shading import Shading, centres, neighbours
from ..colour.spaces import SRGB_CURVE, to_rgb
from ..kernels.developing import FULL, render, scale_sites
from ..light import Light
from ..maps.field import Field
from . import profiles
from .codecs.raw import RawPhoto, turned
from .codecs.raw_sensor import Sensor, explained, opened
from .codecs.raw_tags import RawTags
from .photo import Photo

# The tone curve is g x^p / (1 + (g - 1) x^p), for contrast p and gain g. Cameras meter gray to about
# a tenth of the sensor's range, which these constants bring to 124 of 255.
_CONTRAST, _GAIN = 1.3, 4.75
# A sensor may clip below its stated white level, though not below this share of it.
_EARLIEST_CLIP = 0.75
_UNDOING = {6: 8, 8: 6}


def develop(photo: Photo, light: Light | Field | None, half_size: bool = False) -> Photo:
    """Upright 16-bit sRGB. The gains act on sensor values, before demosaicing and the colour matrix.

    Brightness follows from the exposure alone, never from what the picture shows.
    With no light, or an invalid one, the camera's own white balance is used.
    """
    assert isinstance(photo, RawPhoto) and photo.raw_path is not None
    gains = _gains(photo, _lights(photo, light))
    camera = photo.file.camera or photo.camera
    with explained(), photo.raw_path.open("rb") as file:
        sensor = Sensor(opened(file), file, RawTags(file))
        _scale(sensor, photo, turned(gains, _UNDOING.get(sensor.orientation, sensor.orientation)))
        pixels = sensor.demosaiced(half_size, built_in_matrix=camera is None)
    to_srgb = np.eye(3) if camera is None else np.linalg.inv(camera.from_srgb)
    render(pixels.reshape(-1, 3), to_srgb.astype(np.float32), _tones(photo.file.exposure), _srgb_codes())
    developed = Photo(pixels, "rgb", "srgb", **photo.shot._asdict())
    developed.metadata = dataclasses.replace(photo.metadata, icc=profiles.standard("srgb"))
    return developed


def _lights(photo: Photo, light: Light | Field | None) -> np.ndarray:
    """(h, w, 3)."""
    if light is None or not light.valid:
        return photo.as_shot[None, None]
    return to_rgb(np.moveaxis(light.uv, 0, -1)) if isinstance(light, Field) else light.illuminant[None, None]


def _gains(photo: RawPhoto, lights: np.ndarray) -> Shading:
    """With no gain below 1, what the sensor clipped stays clipped in every channel, and so white."""
    gains = Shading.of_cells((lights.max(axis=-1, keepdims=True) / lights)[None])
    if (shading := photo.shading) is None:
        return gains
    both = shading.under(lights.mean(axis=(0, 1))).times(gains)
    return dataclasses.replace(both, tables=both.tables / min(1.0, both.tables.min()))


def _scale(sensor: Sensor, photo: Photo, gains: Shading) -> None:
    """Bring LibRaw's counts, in place, to balanced values that span 16 bits."""
    assert photo.white is not None
    red, green, other_green, blue = photo.black
    black = np.array([red, green, blue, other_green], np.float32)
    height, width = sensor.visible.shape[:2]
    depth = sensor.counts.size // (sensor.counts.shape[0] * sensor.counts.shape[1])
    period = np.arange(depth)[None] if sensor.colours is None else sensor.colours
    reached = (int(sensor.visible.max()) - green) / (photo.white - green)
    scale_sites(
        sensor.counts.reshape(len(sensor.counts), -1),
        (sensor.corner[0], sensor.corner[1] * depth),
        np.ascontiguousarray(period.take(np.arange(width * depth), axis=1, mode="wrap"), np.uint8),
        black,
        np.ascontiguousarray(gains.tables[0] * FULL / (photo.white - black), np.float32),
        neighbours(gains.rows, centres(height)),
        neighbours(gains.columns, centres(width).repeat(depth)),
        float(FULL * (reached if _EARLIEST_CLIP < reached < 1 else 1)),
    )


@functools.lru_cache(maxsize=8)
def _tones(stops: float) -> np.ndarray:
    """Linear light for each 16-bit value. More exposure deepens the shoulder, and so clips nothing."""
    powers = np.linspace(0, 1, 65536) ** _CONTRAST
    gain = _GAIN * 2 ** (_CONTRAST * stops)
    return (FULL * gain * powers / (1 + (gain - 1) * powers)).astype(np.float32)


@functools.cache
def _srgb_codes() -> np.ndarray:
    return np.rint(65535 * SRGB_CURVE.encode(np.linspace(0, 1, 65536))).astype(np.uint16)
