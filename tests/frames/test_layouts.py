"""Camera buffers as drivers hand them over."""

import tracemalloc

import numpy as np
import pytest

import fastcc
from fastcc import FastccError, Frame
from fastcc.colour.spaces import angular_error
from tests import buffers
from tests.scenes import scene

SCENE = scene()


def gap(first, second):
    return angular_error(fastcc.estimate(first).illuminant, fastcc.estimate(second).illuminant)


@pytest.mark.parametrize(
    ("layout", "octets", "counts"),
    [
        ("SRGGB10_CSI2P", "01 02 03 04 E4", [4, 9, 14, 19]),
        ("SRGGB12_CSI2P", "AB CD 21", [2737, 3282]),
        ("SRGGB14_CSI2P", "01 02 03 04 81 30 10", [65, 130, 195, 260]),
    ],
)
def test_packed_bytes(layout, octets, counts):
    data = np.array([list(bytes.fromhex(octets))] * 2, np.uint8)
    np.testing.assert_array_equal(buffers.pack(np.array([counts] * 2), int(layout[5:7])), data)
    unpacked = Frame(np.array([counts] * 2, np.uint16), layout.removesuffix("_CSI2P"))
    found, expected = np.empty((2, 4, 1, len(counts) // 2), np.float32)
    for frame, out in ((Frame(data, layout), found), (unpacked, expected)):
        frame.pixels.gather(np.zeros(1, np.uint32), np.arange(0, frame.width, 2, np.uint32), True, out)
    np.testing.assert_array_equal(found, expected)


def test_junk_in_the_padding_is_never_read():
    rows = buffers.bayer(scene(972, 1296), "SBGGR10_CSI2P")
    padded = Frame(buffers.pad(rows, 1632), "SBGGR10_CSI2P", width=1296)
    assert fastcc.estimate(padded) == fastcc.estimate(Frame(rows, "SBGGR10_CSI2P"))


@pytest.mark.parametrize("order", buffers.ORDERS)
def test_every_bayer_order_and_alignment_agrees_with_rgb(order):
    rgb = Frame(SCENE, encoding="camera", white=1)
    counts = buffers.bayer(SCENE, f"S{order}10")
    assert gap(Frame(counts, f"S{order}10"), rgb) < 0.5
    assert gap(Frame((counts << 6).view(np.uint8), f"S{order}16"), rgb) < 0.5
    for form in ("12", "10_CSI2P", "12_CSI2P", "14_CSI2P"):
        assert gap(Frame(buffers.bayer(SCENE, f"S{order}{form}"), f"S{order}{form}"), rgb) < 0.5


def test_black_levels_by_channel():
    data = buffers.bayer(SCENE / 4, "SGRBG12_CSI2P", black=(200, 256, 300))
    plain = Frame(buffers.bayer(SCENE / 4, "SGRBG12"), "SGRBG12")
    assert gap(Frame(data, "SGRBG12_CSI2P", black=(200, 256, 256, 300)), plain) < 0.5


@pytest.mark.parametrize("layout", buffers.YUV)
def test_yuv_agrees_with_rgb(layout):
    picture = buffers.srgb8(SCENE)
    assert gap(Frame(buffers.yuv(picture, layout), layout), picture) < 0.5


def test_yuyv_as_opencv_shapes_it():
    data = buffers.yuv(buffers.srgb8(SCENE), "YUYV")
    assert gap(Frame(data.reshape(192, 256, 2), "yuyv"), Frame(data, "YUYV")) == 0
    assert gap(Frame(data.reshape(1, -1), "YUYV", width=256.0, height=192.0), Frame(data, "YUYV")) == 0


def driver_buffers():
    picture = buffers.srgb8(SCENE)
    channels = {"BGR888": [0, 1, 2], "RGB888": [2, 1, 0], "XBGR8888": [0, 1, 2, 1], "XRGB8888": [2, 1, 0, 1]}
    for layout, order in channels.items():
        yield layout, buffers.pad(picture[..., order].reshape(192, -1), 1088), picture
    for layout in ("SGBRG8", "SGBRG12", "SGBRG10_CSI2P"):
        rows = buffers.bayer(SCENE, layout)
        yield layout, buffers.pad(rows, 544), Frame(rows, layout)
    for layout in ("NV12", "YUV420", "YUYV"):
        yield layout, buffers.yuv(picture, layout, padding=32), Frame(buffers.yuv(picture, layout), layout)


@pytest.mark.parametrize(
    ("layout", "rows", "plain"), list(driver_buffers()), ids=lambda x: x if type(x) is str else ""
)
def test_a_flat_read_only_buffer_with_a_tail(layout, rows, plain):
    memory = memoryview(rows.tobytes() + b"\xff" * 1000)
    frame = Frame(memory, layout, width=256, height=192, stride=rows.shape[1])
    assert np.shares_memory(frame.data, np.asarray(memory))
    assert fastcc.estimate(frame) == fastcc.estimate(plain) == fastcc.Tracker().update(frame)
    np.testing.assert_array_equal(fastcc.estimate_map(frame).uv, fastcc.estimate_map(plain).uv)


@pytest.mark.parametrize(("layout", "shape"), [("SRGGB10_CSI2P", (3000, 5000)), ("YUV420", (4500, 4000))])
def test_a_buffer_is_never_copied(layout, shape):
    data = np.full(shape, 99, np.uint8)
    fastcc.estimate(Frame(data, layout))
    tracemalloc.start()
    fastcc.estimate(Frame(data, layout))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


@pytest.mark.parametrize(
    ("shape", "layout", "sizes", "cause"),
    [
        ((8, 16), "BGGR16_PISP_COMP1", {}, "SBGGR16"),
        ((8, 16), "BGGR_PISP_COMP1", {"width": 16, "height": 8}, "SBGGR16"),
        ((8, 16), "MJPEG", {}, "unknown layout"),
        ((8, 1619), "SRGGB10_CSI2P", {"width": 1296}, "too short"),
        ((8, 1632), "SRGGB10_CSI2P", {}, "pass width="),
        ((8, 31), "SRGGB10", {"width": 16}, "too short"),
        ((8, 31), "UYVY", {"width": 16}, "too short"),
        ((8, 16), "NV12", {}, "multiple of 3"),
        ((9, 15), "YUV420", {}, "even stride"),
        ((8, 16), "SRGGB8", {"width": 0}, "positive whole number"),
        ((8, 16), "SRGGB8", {"width": 1}, "2×2"),
        ((192,), "NV12", {"width": 16}, "height="),
        ((1, 256), "YUYV", {}, "height="),
        ((191,), "NV12", {"width": 16, "height": 8}, "too short"),
        ((384,), "NV12", {"width": 16, "height": 8}, "pass stride="),
        ((384,), "NV12", {"width": 16, "height": 8, "stride": 8}, "does not fit"),
        ((384,), "rgb", {"width": 16, "height": np.nan}, "positive whole number"),
    ],
)
def test_a_buffer_that_cannot_hold_its_claim_is_refused(shape, layout, sizes, cause):
    with pytest.raises(FastccError, match=cause):
        Frame(np.zeros(shape, np.uint8), layout, **sizes)
