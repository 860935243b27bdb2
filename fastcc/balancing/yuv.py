"""Correcting Y'CbCr in its own layout, with no RGB copy."""

import dataclasses
import functools

import numpy as np

from ..colour.spaces import SRGB_CURVE, Curve
from ..frames.frame import Frame
from ..frames.layouts import Layout
from ..frames.yuv import YuvPixels, conversion
from ..kernels.sites import RUN
from ..kernels.yuv import (
    CHROMA_FIRST,
    LOCAL,
    LUMA_FIRST,
    PLAIN,
    PLANAR,
    RECODED,
    RENDERED,
    SEMI_PLANAR,
    yuv_corrector,
)
from ..maps.smoothing import stretch, stretch_positions
from .bands import is_plain
from .rendered import gains_in_camera
from .targets import copy_all, parts, source_for

_BAND_ROWS = 32
# By a layout's order, with U for either chroma.
_ARRANGEMENTS = {"Y U U": PLANAR, "Y UU": SEMI_PLANAR, "YUYU": LUMA_FIRST, "UYUY": CHROMA_FIRST}


def correct_yuv(
    frame: Frame, encoding: str | None, uv: np.ndarray, shoulder: float, target: YuvPixels
) -> None:
    """Write the frame to `target`, corrected for the lights `uv` (2, h, w) stretched over it."""
    source, in_place = source_for(frame.pixels, target)
    if not in_place and _size(source.planes) < _size(parts(source.data)):
        copy_all(source, target)
        source = target

    layout, (rows, sites) = source.layout, source.planes[1].shape
    white, curve = frame.transfer(encoding)
    if shoulder > 0:
        gains = gains_in_camera(uv, shoulder)
        method = RECODED if curve != SRGB_CURVE else LOCAL if uv.size > 2 else RENDERED
    else:
        gains, method = np.exp(np.concatenate([uv, uv / curve.gamma]), dtype=np.float32, order="C"), PLAIN
    gains = stretch(gains, stretch_positions(gains.shape[2], -(-sites // RUN) * RUN, sites / gains.shape[2]))
    blend = stretch_positions(gains.shape[1], rows)
    arrangement = _ARRANGEMENTS.get(layout.order.replace("V", "U"))
    direct = arrangement is not None and all(map(is_plain, source.stored + target.stored))
    cr_first = layout.order.index("V") < layout.order.index("U")
    terms = (_terms(layout, cr_first, frame.black, white, curve), layout.shift, float(shoulder))
    dtype = source.dtype.newbyteorder("=")
    kernel = yuv_corrector(dtype, *layout.chroma, method)
    if direct:
        planes, outs = ((*stored, stored[0], stored[0])[:3] for stored in (source.stored, target.stored))
        kernel(*planes, *outs, arrangement, source.width, gains, blend, *terms)
        return
    heights = (_BAND_ROWS * layout.chroma[1], _BAND_ROWS, _BAND_ROWS)
    order = (0, 2, 1) if cr_first else (0, 1, 2)
    for band in range(-(-rows // _BAND_ROWS)):
        spans = [slice(band * height, (band + 1) * height) for height in heights]
        copies = [source.planes[i][spans[i]].astype(dtype, order="C") for i in order]
        kernel(*copies, *copies, PLANAR, source.width, gains, blend[spans[1]], *terms)
        for i, corrected in zip(order, copies, strict=True):
            target.planes[i][spans[i]] = corrected


def _size(arrays: list | tuple) -> int:
    return sum(array.nbytes for array in arrays)


@functools.lru_cache(maxsize=16)
def _terms(
    layout: Layout, cr_first: bool, black: tuple[float, ...], white: float, curve: Curve
) -> np.ndarray:
    """The kernel's `terms`."""
    top = 2**layout.bits - 1
    matrix, origin = conversion(dataclasses.replace(layout, shift=0))
    luma_span = 1 / matrix[0, 0]
    # Above its toe, a curve turns a gain into a stretch about minus its offset. The 1 keeps a ratio finite.
    levels = (
        origin[0] - max(round(curve.offset * luma_span), 1),
        origin[0],
        origin[0] + round(luma_span),
        top,
    )
    blacks = np.array(black)[[0, 1, 3], None]
    to_rgb = (top * np.column_stack([matrix, -matrix @ origin]) - blacks * (0, 0, 0, 1)) / (white - blacks)
    to_rgb = to_rgb[:, [0, 2, 1, 3]] if cr_first else to_rgb
    to_yuv = np.linalg.inv(np.vstack([to_rgb, (0, 0, 0, 1)]))[:3]
    return np.array([*to_rgb, *to_yuv, levels, curve], np.float32)
