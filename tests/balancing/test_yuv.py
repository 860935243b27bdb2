"""Correcting YUV in its own layout, against decoding it and correcting the RGB."""

import dataclasses
import tracemalloc

import numpy as np
import pytest

import fastcc
from fastcc import FastccError, Frame
from tests import buffers
from tests.scenes import LIGHT, scene

WARM = (1.5, 1.0, 0.6)
PICTURE = buffers.srgb8(scene(70, 94))
# Each kind of kernel, and each way to one.
LAYOUTS = ["NV12", "NV21", "YVU420", "YUV444", "YVYU", "UYVY", "IYU2", "P010", "yuv422p10le"]


def field(height, width):
    uv = np.random.default_rng(1).normal(0, 0.3, (2, 3, 4)).astype(np.float32)
    return fastcc.Field(uv, fastcc.Light.from_rgb(LIGHT, "srgb"), height, width)


def rendered(light):
    """The same light, as a model finds it in a camera's picture."""
    if isinstance(light, fastcc.Field):
        return dataclasses.replace(light, overall=rendered(LIGHT))
    light = fastcc.Light.from_rgb(light, "srgb")
    light.posterior = light.posterior._replace(shoulder=0.7)
    return light


def flat(picture, layout, **colours):
    return b"".join(plane.tobytes() for plane in buffers.stored_planes(picture, layout, **colours))


@pytest.mark.parametrize(
    ("layout", "light"),
    [
        *((layout, rendered(WARM)) for layout in LAYOUTS),
        *(("NV12", light) for light in (LIGHT, WARM, field(70, 94), rendered(field(70, 94)))),
    ],
)
@pytest.mark.parametrize(("height", "width"), [(70, 94), (69, 93)])
def test_every_layout_matches_the_rgb_route(layout, light, height, width):
    frame = Frame(flat(PICTURE[:height, :width], layout), layout, width=width, height=height)
    found = Frame(fastcc.balance(frame, light), layout, width=width, height=height).pixels
    rgb = fastcc.balance(Frame(buffers.decoded(frame), encoding="srgb", white=255), light)
    expected = Frame(flat(rgb, layout), layout, width=width, height=height).pixels
    for plane, wanted in zip(found.planes, expected.planes, strict=True):
        codes = np.abs(plane.astype(int) - wanted) / 2 ** (found.layout.bits + found.layout.shift - 8)
        assert max(codes.mean(), codes[-1].mean(), codes[:, -1].mean()) < 0.5


@pytest.mark.parametrize("matrix", buffers.LUMA_WEIGHTS)
@pytest.mark.parametrize("span", ["limited", "full"])
@pytest.mark.parametrize(
    ("light", "encoding"),
    [(LIGHT, "srgb"), (WARM, "srgb"), (rendered(WARM), "srgb"), (rendered(WARM), "linear")],
)
def test_unshared_chroma_is_exact_for_any_colour(matrix, span, light, encoding):
    colours = np.random.default_rng(0).uniform(0, 255, (40, 50, 3))
    declared = {"yuv_matrix": matrix, "yuv_range": span, "encoding": encoding}
    frame = Frame(buffers.yuv(colours, "yuv444p16", matrix, span == "full"), "yuv444p16", **declared)
    found = Frame(fastcc.balance(frame, light), "yuv444p16", **declared)
    expected = fastcc.balance(Frame(buffers.decoded(frame), encoding=encoding, white=255), light)
    np.testing.assert_allclose(buffers.decoded(found), expected, atol=0.1)


@pytest.mark.parametrize("light", [LIGHT, WARM, rendered(LIGHT), rendered(WARM)])
def test_black_and_white_stay_as_they_are(light):
    luma = np.repeat(np.array([[0, 16, 235, 255]], np.uint8), 2, axis=1).repeat(2, axis=0)
    chroma = np.full((1, 8), 128, np.uint8)
    np.testing.assert_equal(fastcc.balance(Frame((luma, chroma), "NV12"), light), (luma, chroma))


def test_ten_bits_stay_in_their_place():
    high, low = (
        fastcc.balance(Frame(buffers.yuv(PICTURE, name), name), rendered(WARM))
        for name in ("P010", "yuv420p10")
    )
    np.testing.assert_array_equal(high[:70], low[:70] << 6)
    assert not (high & 63).any() and low.max() < 1024


@pytest.mark.parametrize("layout", ["NV12", "YUV420", "YUYV", "P010"])
def test_a_buffer_is_corrected_in_place_and_its_padding_kept(layout):
    tight = Frame(buffers.yuv(PICTURE, layout), layout)
    expected = Frame(fastcc.balance(tight, rendered(WARM)), layout).pixels.planes
    rows = buffers.yuv(PICTURE, layout, padding=10)
    memory = bytearray(rows.tobytes())
    sizes = {"width": 94, "height": 70, "stride": rows[0].nbytes}
    frame = Frame(memory, layout, **sizes)
    fresh = fastcc.balance(frame, rendered(WARM))
    assert memory == rows.tobytes()
    assert fastcc.balance(frame, rendered(WARM), out=memory) is memory and memory == fresh.tobytes()
    np.testing.assert_equal(frame.pixels.planes, expected)
    for plane, original in zip(frame.pixels.planes, tight.pixels.planes, strict=True):
        plane[:] = original
    assert memory == rows.tobytes()


@pytest.mark.parametrize(
    "view",
    [
        lambda plane: buffers.pad(plane, plane.shape[1] + 7)[:, :-7],
        lambda plane: plane[::-1].copy()[::-1],
        lambda plane: plane.repeat(2, axis=1)[:, ::2],
        np.asfortranarray,
    ],
)
def test_separate_planes_have_their_own_strides(view):
    planes = buffers.yuv_planes(PICTURE)
    expected = fastcc.balance(Frame(planes, "I420"), field(70, 94))
    frame = Frame(tuple(map(view, planes)), "I420")
    np.testing.assert_equal(fastcc.balance(frame, field(70, 94)), expected)
    fastcc.balance(frame, field(70, 94), out=frame)
    np.testing.assert_equal(frame.data, expected)


def test_an_out_that_overlaps_out_of_step_is_safe():
    y, u, v = buffers.yuv_planes(PICTURE)
    expected = fastcc.balance(Frame((y, u, v), "I420"), rendered(WARM))
    np.testing.assert_equal(
        fastcc.balance(Frame((y, u, v), "I420"), rendered(WARM), out=(y[::-1], v, u)), expected
    )


def test_a_white_light_copies():
    planes = buffers.stored_planes(PICTURE, "NV12")
    np.testing.assert_equal(fastcc.balance(Frame(planes, "NV12"), (1, 1, 1)), planes)


@pytest.mark.parametrize(
    ("out", "cause"),
    [(bytes(96), "read-only"), (bytearray(95), r"shape \(96,\); got a bytearray of 95"), ([0] * 96, "list")],
)
def test_an_out_that_cannot_take_the_result_is_refused(out, cause):
    with pytest.raises(FastccError, match=cause):
        fastcc.balance(Frame(bytes(96), "NV12", width=8, height=8), rendered(WARM), out=out)


@pytest.mark.parametrize("layout", ["NV12", "IYU2"])
def test_no_full_size_copy_is_made(layout):
    frame = Frame(np.full((3000, 3000), 99, np.uint8), layout)
    light = dataclasses.replace(field(1, 1), height=frame.height, width=frame.width)
    fastcc.balance(frame, light, out=frame)
    tracemalloc.start()
    fastcc.balance(frame, light, out=frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < frame.data.nbytes / 20
