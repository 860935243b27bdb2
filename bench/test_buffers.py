"""`estimate` on every dtype, memory order and camera buffer, beside the same call on the plainest input."""

import functools

import numpy as np
import pytest

import fastcc
from bench.inputs import SIZES, counts, enlarged
from tests import buffers
from tests.scenes import scene

ARRAYS = {
    "uint8": lambda image: (image >> 4).astype(np.uint8),
    "int32": lambda image: image.astype(np.int32),
    "float16": lambda image: image.astype(np.float16),
    "float32": lambda image: image.astype(np.float32),
    "float64": lambda image: image.astype(np.float64),
    "big-endian": lambda image: image.astype(">u2"),
    "fortran": np.asfortranarray,
    "fortran-float64": lambda image: image.astype(np.float64, order="F"),
    "reversed": lambda image: image[::-1, ::-1, ::-1],
    "every-other": lambda image: image.repeat(2, axis=1)[:, ::2],
    "channels-first": lambda image: np.moveaxis(np.moveaxis(image, 2, 0).copy(), 0, 2),
}
RAW = ["SRGGB8", "SRGGB10", "SBGGR16", "SBGGR10_CSI2P", "SGRBG12_CSI2P", "SGBRG14_CSI2P"]
PROCESSED = ["bgr", "bgra", "NV12", "YUV420", "YUYV"]


@functools.lru_cache(maxsize=1)
def array(size, form):
    return ARRAYS[form](counts(size))


@pytest.mark.parametrize("model", ["default", "ffcc"])
@pytest.mark.parametrize("form", ARRAYS)
@pytest.mark.parametrize("size", SIZES)
def test_array(race, size, form, model):
    plain, image = counts(size), array(size, form)
    race(
        lambda: fastcc.estimate(image, model),
        lambda: fastcc.estimate(plain, model),
        "contiguous uint16",
        1 / 2,
    )


@functools.lru_cache(maxsize=1)
def buffer_and_rgb(size, layout):
    """Only the layout of memory matters to the time, so a large buffer repeats one strip of a scene."""
    height, width = SIZES[size][0] // 2 * 2, SIZES[size][1] // 4 * 4
    strip = scene(min(height, 74), width)
    if layout in RAW:
        rows = buffers.bayer(strip, layout)
        return np.resize(rows, (height, rows.shape[1])), enlarged(
            (strip * 4095).astype(np.uint16), height, width
        )
    picture = buffers.srgb8(strip)
    rgb = enlarged(picture, height, width)
    if layout.islower():
        return rgb[..., [2, 1, 0, 0][: len(layout)]].copy(), rgb
    rows = buffers.yuv(picture, layout)
    if layout == "YUYV":
        return np.resize(rows, (height, 2 * width)), rgb
    luma, *chroma = np.split(
        rows.ravel(), np.array([4, 5] if layout == "YUV420" else [4]) * picture.size // 12
    )
    planes = [np.resize(plane, plane.size * height // len(strip)) for plane in (luma, *chroma)]
    return np.concatenate(planes).reshape(-1, width), rgb


@pytest.mark.parametrize("model", ["default", "ffcc"])
@pytest.mark.parametrize("layout", RAW + PROCESSED)
@pytest.mark.parametrize("size", SIZES)
def test_layout(race, size, layout, model):
    data, rgb = buffer_and_rgb(size, layout)
    race(
        lambda: fastcc.estimate(fastcc.Frame(data, layout), model),
        lambda: fastcc.estimate(rgb, model),
        "RGB",
        1 / 1.5,
    )
