"""Correcting RGB pixels that a camera has rendered, allowing for its tone curve and colour matrix."""

import numpy as np

from ..colour.spaces import SRGB_CURVE
from ..frames.frame import Frame
from ..frames.layouts import BLUE, GREEN, RED, ChannelPixels
from ..kernels.rendered import camera_gains
from ..kernels.rendered_rows import row_corrector
from ..maps.smoothing import stretch, stretch_positions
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

    gains, blend, varying = gains_in_camera(uv, shoulder).swapaxes(0, 1), NO_BLEND, uv.size > 2
    if varying:
        gains = stretch(np.ascontiguousarray(gains), stretch_positions(uv.shape[2], frame.width))
        blend = stretch_positions(len(gains), frame.height)
    places = tuple(map(roles.index, (RED, GREEN, BLUE)))
    kernel = row_corrector(working_type(source.dtype), len(roles), places, varying, curve != SRGB_CURVE)
    for top, values, result in bands(source, target):
        if not varying:
            values, result = values.reshape(1, -1), result.reshape(1, -1)
        kernel(values, result, shoulder, gains, blend[top:], levels, curve_terms(curve))
