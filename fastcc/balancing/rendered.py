"""Correcting RGB pixels that a camera has rendered, allowing for its tone curve and colour matrix."""

import numpy as np

from ..colour.spaces import SRGB_CURVE
from ..frames.frame import Frame
from ..frames.layouts import BLUE, GREEN, RED, ChannelPixels
from ..kernels.rendered import camera_gains
from ..kernels.rendered_rows import row_corrector
from ..maps.smoothing import stretch_positions
from .bands import bands, working_type
from .scaling import NO_BLEND, curve_terms, source_and_target, white_of


def gains_in_camera(uv: np.ndarray, shoulder: float) -> np.ndarray:
    """Float32 (3, h, w): the gains that make mid grays of linear log-chroma `uv` (2, h, w) neutral."""
    gains = np.empty((3, *uv.shape[1:]), np.float32)
    camera_gains(np.array(uv, np.float32, order="C").reshape(2, -1), float(shoulder), gains.reshape(3, -1))
    return gains


def render_again(
    frame: Frame, encoding: str | None, uv: np.ndarray, shoulder: float, out: ChannelPixels
) -> None:
    """Write the frame to `out`, corrected for the lights `uv` (2, h, w) stretched over it.

    Undeclared values are taken for sRGB codes, whose largest is white.
    """
    source, target = source_and_target(frame, out)
    (roles,) = out.roles
    white, curve = frame.transfer(encoding)
    curve = SRGB_CURVE if encoding is None else curve
    red, green, _, blue = frame.black
    levels = tuple(np.array([red, green, blue, white_of(source, roles, white)], np.float32))
    if levels[3] <= max(levels[:3]):
        np.copyto(target, source)
        return

    gains, varying, dtype = gains_in_camera(uv, shoulder), uv.size > 2, working_type(source.dtype)
    blend = stretch_positions(uv.shape[1], frame.height) if varying else NO_BLEND
    places, recode = tuple(map(roles.index, (RED, GREEN, BLUE))), curve != SRGB_CURVE
    usual_bytes = dtype == np.uint8 and levels == (0, 0, 0, 255) and not recode
    kernel = row_corrector(dtype, len(roles), places, varying, recode, usual_bytes)
    for top, values, result in bands(source, target, join=not varying):
        kernel(values, result, shoulder, gains, blend[top:], levels, curve_terms(curve))
