"""Correcting a frame for its light."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..colour.spaces import SRGB_GAMMA, convert_uv
from ..errors import FastccError
from ..estimation import estimate
from ..frames.frame import Frame, Image, as_frame, is_rendered
from ..frames.yuv import YuvPixels
from ..light import Light
from ..maps.field import Field
from ..models import ModelLike
from .rendered import render_again
from .scaling import scale
from .targets import copy_all, target_for
from .yuv import correct_yuv


def balance(
    image: Image,
    light: Light | Field | ArrayLike | None = None,
    out: Any = None,
    *,
    strength: float = 1.0,
    model: ModelLike = "default",
) -> Any:
    """Make the light white. Layout, dtype, encoding and alpha are kept, and blown areas stay white.

    light: a `Light`, a `Field`, or the light's linear (r, g, b). By default `model` estimates it.
    out: where to write, with the image's shape and dtype. It may be the image itself.
    strength: how much of the cast to remove. 0 changes nothing, and up to 2 overcorrects.

    The result is an array, or a tuple of arrays for separate YUV planes.

    >>> balance(np.array([[[100, 200, 140]]], np.uint16), (0.5, 1, 0.7))
    array([[[200, 200, 200]]], dtype=uint16)
    """
    frame = as_frame(image)
    target: Any = target_for(frame, out)
    out = target.data if out is None or isinstance(out, Frame) else out
    if light is None:
        light = estimate(frame, model)
    elif not isinstance(light, Light | Field):
        light = Light.from_rgb(light, frame.encoding_under(None))
    light = light.weakened(strength)

    if isinstance(light, Field):
        _check_proportions(light, frame)
        uv, light = light.uv, light.overall
    else:
        uv = np.array(light.posterior[:2]).reshape(2, 1, 1)
    encoding = _shared_encoding(frame, light)
    if light.defaults is not None:
        frame = light.defaults.fill(frame)
    if not uv.any():
        copy_all(frame.pixels, target)
        return out
    if frame.profile is not None:
        uv = convert_uv(uv, np.linalg.inv(frame.profile.to_srgb))
    # Linear values with no known white may reach far above it, so no tone curve can be placed on them.
    toned = encoding in (None, "srgb") or (encoding == "linear" and frame.white)
    shoulder = light.posterior.shoulder if toned else 0.0
    if isinstance(target, YuvPixels):
        correct_yuv(frame, encoding, uv, shoulder, target)
    elif shoulder > 0:
        render_again(frame, encoding, uv if encoding else SRGB_GAMMA * uv, shoulder, target)
    else:
        scale(frame, encoding, np.exp(uv, dtype=np.float32, order="C"), target)
    return out


def _shared_encoding(frame: Frame, light: Light) -> str | None:
    """The frame's encoding, if the light means the same thing under it."""
    encoding = frame.encoding_under(light.bare_encoding)
    if encoding is None or light.encoding is None:
        # An undeclared array's light is in its own values, which suits anything but encoded pixels.
        # A known light, which has no variance, is linear whatever it is applied to.
        known = light.encoding is None and light.posterior.uu == 0
        fits = known or "srgb" not in (encoding, light.encoding)
    else:
        fits = is_rendered(encoding) == is_rendered(light.encoding)
    if not fits:
        raise FastccError(
            f"the light was estimated on {light.encoding or 'undeclared'} pixels, but these are taken to be "
            f"{encoding or 'undeclared'}; declare both with Frame(data, encoding=...), "
            "or estimate on this image"
        )
    return encoding


def _check_proportions(field: Field, frame: Frame) -> None:
    if abs(field.height * frame.width / (field.width * frame.height) - 1) > 0.05:
        raise FastccError(
            f"the map is for a {field.width}×{field.height} frame, but this one is "
            f"{frame.width}×{frame.height}; a map fits only the same view, at any scale"
        )
