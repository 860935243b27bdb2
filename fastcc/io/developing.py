"""From a RAW file and a light to an sRGB picture."""

import dataclasses
from typing import Any

import numpy as np
from PIL import Image

from ..colour.spaces import SRGB_CURVE, to_rgb
from ..errors import FastccError
from ..frames.frame import is_rendered
from ..light import Light
from ..maps.field import Field
from . import profiles
from .codecs import raw as raw_files
from .metadata import as_stored
from .photo import Photo

# The share of pixels that brightening may clip. LibRaw's own 1% costs real highlights.
_CLIPPED_SHARE = 0.001


def develop(photo: Photo, light: Any, half_size: bool = False) -> Photo:
    """Upright 16-bit sRGB. The gains act on sensor values, before demosaicing and the colour matrix.

    With no light, or an invalid one, the camera's own white balance is used.
    """
    assert photo.raw_path is not None
    gains = None if light is None else _gains(light)
    with raw_files.explained(), photo.raw_path.open("rb") as file, raw_files.opened(file) as raw:
        balance: dict[str, Any] = {"use_camera_wb": True}
        if gains is not None:
            shared = gains.min(axis=(0, 1))
            balance = {"user_wb": shared[[0, 1, 2, 1]].tolist()}
            if gains.size > 3:
                _scale(raw, as_stored(gains / shared, raw_files.ORIENTATIONS[raw.sizes.flip & 7]))
        pixels = raw.postprocess(
            gamma=(SRGB_CURVE.gamma, SRGB_CURVE.slope),
            auto_bright_thr=_CLIPPED_SHARE,
            output_bps=16,
            half_size=half_size,
            **balance,
        )
    developed = Photo(pixels, "rgb", "srgb", **photo.shot._asdict())
    developed.metadata = dataclasses.replace(photo.metadata, icc=profiles.standard("srgb"))
    return developed


def _gains(light: Any) -> np.ndarray | None:
    """(h, w, 3). With none below 1, what the sensor clipped stays clipped in every channel, and so white."""
    overall = light.overall if isinstance(light, Field) else light
    if not isinstance(overall, Light):
        overall = Light.from_rgb(overall)
    if is_rendered(overall.encoding):
        raise FastccError("a light from a rendered picture does not fit RAW data; measure it on a RAW file")
    if not overall.valid:
        return None
    gains = 1 / (
        to_rgb(np.moveaxis(light.uv, 0, -1)) if isinstance(light, Field) else overall.illuminant[None, None]
    )
    return gains / gains.min(axis=-1, keepdims=True)


def _scale(raw: Any, gains: np.ndarray) -> None:
    """Multiply LibRaw's sensor data in place by a small (h, w, 3) map of gains, none below 1."""
    sensor = raw.raw_image_visible
    if sensor.ndim == 3:
        planes = [(sensor[..., colour], colour) for colour in range(3)]
    else:
        colours = raw_files.site_colours(raw)
        period = len(colours)
        planes = [(sensor[y::period, x::period], colour) for (y, x), colour in np.ndenumerate(colours)]
    white = raw_files.white_level(raw)
    for plane, colour in planes:
        small = Image.fromarray(np.ascontiguousarray(gains[..., colour], np.float32))
        stretched = np.asarray(small.resize(plane.shape[::-1], Image.Resampling.BILINEAR))
        black = np.float32(raw.black_level_per_channel[colour])
        plane[:] = np.clip((plane - black) * stretched + (black + 0.5), 0, white)
