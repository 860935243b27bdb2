"""Buffers as ROS, decoders, GenICam cameras and other libraries hand them over."""

import numpy as np
import pytest
from PIL import Image

import fastcc
from fastcc import FastccError, Frame
from fastcc.colour.spaces import angular_error
from tests import buffers
from tests.scenes import LIGHT, scene

SCENE = scene()
PICTURE = buffers.srgb8(SCENE)
SIZE = {"width": 256, "height": 192}


def light(image):
    return fastcc.estimate(image, "gray-world")


def gap(first, second):
    return angular_error(light(first).illuminant, light(second).illuminant)


def laid_out(planes, strides, rows):
    """Planes one after another, with junk to their right and below them."""
    tall = (
        np.vstack([p, np.full((n - len(p), p.shape[1]), 9, p.dtype)])
        for p, n in zip(planes, rows, strict=True)
    )
    return b"".join(buffers.pad(plane, stride).tobytes() for plane, stride in zip(tall, strides, strict=True))


@pytest.mark.parametrize("step", [1536, 1600])
def test_ros_rgb16_bytes(step):
    counts = (SCENE * 65535).astype("<u2")
    data = buffers.pad(counts.reshape(192, -1), step).tobytes()
    frame = Frame(data, "rgb16", **SIZE, stride=step)
    assert light(frame) == light(counts)
    np.testing.assert_array_equal(fastcc.balance(frame, LIGHT), fastcc.balance(counts, LIGHT))


def test_16_bit_bytes_under_an_8_bit_name_are_refused():
    rgb16, p010 = bytes(256 * 192 * 6), buffers.yuv(PICTURE, "P010").view(np.uint8)
    for data, layout, sizes in (
        (rgb16, "rgb", SIZE | {"stride": 1536}),
        (rgb16, "rgb8", SIZE),
        (p010.tobytes(), "NV12", SIZE),
        (p010.tobytes(), "NV12", SIZE | {"stride": 512}),
        (p010.tobytes(), "NV12", SIZE | {"stride": 256}),
        (p010, "NV12", {"width": 256}),
        (bytes(256 * 192 * 2), "bayer_rggb8", SIZE | {"stride": 512}),
    ):
        with pytest.raises(FastccError, match="If the values are 16-bit"):
            Frame(data, layout, **sizes)


@pytest.mark.parametrize("layout", ["P010", "yuv420p10le", "yuv422p", "NV16", "yuv444p12le", "NV24", "IYU2"])
def test_deep_and_dense_yuv_agrees_with_rgb(layout):
    rows = buffers.yuv(PICTURE, layout)
    shaped = Frame(rows, layout)
    assert gap(shaped, PICTURE) < 0.2
    assert (
        light(Frame(rows.tobytes(), layout, **SIZE))
        == light(Frame(rows.view(np.uint8), layout))
        == light(shaped)
    )


@pytest.mark.parametrize("layout", ["NV12", "I420"])
@pytest.mark.parametrize("form", ["whole", "stride", "shaped", "last plane cut", "page", "offsets"])
def test_1080_rows_padded_to_1088(layout, form):
    planes = buffers.stored_planes(np.resize(PICTURE[:, :48], (1080, 48, 3)), layout)
    strides = [plane.shape[1] for plane in planes]
    rows = [len(plane) * 1088 // 1080 for plane in planes]
    data, sizes = laid_out(planes, strides, rows), {} if form in ("whole", "shaped") else {"stride": 48}
    if form == "shaped":
        data = np.frombuffer(data, np.uint8).reshape(1632, 48)
    elif form == "last plane cut":
        data = data[: -4 * strides[-1]]
    elif form == "page":
        data += bytes(-len(data) % 4096)
    elif form == "offsets":
        data, sizes["offsets"] = data + bytes(999), [0, *np.cumsum(np.multiply(strides, rows))]
    np.testing.assert_equal(Frame(data, layout, width=48, height=1080, **sizes).pixels.stored, planes)


@pytest.mark.parametrize(
    ("width", "stride"), [(540, None), (540, 540), (300, 300), (300, (300, 152, 152, 0))]
)
def test_gstreamers_chroma_rows_are_rounded_to_four_bytes(width, stride):
    planes = buffers.stored_planes(buffers.srgb8(scene(48, width)), "I420")
    data = laid_out(planes, [width, width // 2 + 2, width // 2 + 2], [48, 24, 24])
    assert light(Frame(data, "I420", width=width, height=48, stride=stride)) == light(Frame(planes, "I420"))


@pytest.mark.parametrize(
    ("size", "sizes", "cause"),
    [
        (1088 * 1620, {"width": 1080, "height": 1080}, "pass stride="),
        (1920 * 1640, {"width": 1920, "height": 1080, "stride": 1920}, r"offsets=, which is \(0, 2073600\)"),
        (96, {"width": 8, "height": 8, "offsets": (0, 32)}, "overlap"),
        (96, {"width": 8, "height": 8, "offsets": (0, 65)}, "too short"),
        (96, {"width": 8, "height": 8, "offsets": (-1, 64)}, "whole number"),
        (96, {"width": 8, "height": 8, "stride": (8,)}, "each of 2 planes"),
        (96, {"width": 8, "height": 8, "stride": (8, 6)}, "does not fit"),
    ],
)
def test_planes_that_cannot_be_placed_are_refused(size, sizes, cause):
    with pytest.raises(FastccError, match=cause):
        Frame(bytes(size), "NV12", **sizes)


def test_separate_planes_in_every_form():
    y, uv = buffers.stored_planes(PICTURE, "NV12")
    wide = buffers.pad(y, 300), buffers.pad(uv, 272)
    for frame in (
        Frame((y, uv), "NV12"),
        Frame([y, uv.reshape(96, 128, 2)], "NV12"),
        Frame(wide, "NV12", width=256),
        Frame((np.vstack([y, y]), np.vstack([uv, uv])), "NV12", height=192),
        Frame([plane.tobytes() for plane in wide], "NV12", **SIZE, stride=(300, 272)),
        Frame((y, uv[:, ::2], uv[:, 1::2]), "I420"),
    ):
        assert light(frame) == light(Frame(np.vstack([y, uv]), "NV12"))


def test_planes_that_do_not_fit_each_other_are_refused():
    y, u, v = buffers.yuv_planes(PICTURE)
    for planes, layout, cause in (
        ((y, u), "I420", "got 2 planes"),
        ((y, u, v[:-1]), "I420", "V plane .* needs 96 rows"),
        ((y, u), "NV12", "UV plane .* of 256"),
        ((y, y, y), "I420", "has 192 rows"),
        ((y, u, v.astype(np.uint16)), "I420", "uint8"),
        ((y, u, v), "yuv422p", "needs 192 rows"),
        ((y[None], u, v), "I420", "got uint8 of shape"),
    ):
        with pytest.raises(FastccError, match=cause):
            Frame(planes, layout)


@pytest.mark.parametrize(
    ("layout", "octets", "counts"),
    [
        ("BayerRG10p", "01 08 30 00 FF", [1, 2, 3, 1020]),
        ("BayerRG12p", "AB CD 21", [0xDAB, 0x21C]),
        ("BayerRG14p", "01 80 00 30 00 00 FF", [1, 2, 3, 16320]),
        ("BayerRG10Packed", "AB 21 CD", [0xAB * 4 + 1, 0xCD * 4 + 2]),
        ("BayerRG12Packed", "AB CD 21", [0xABD, 0x21C]),
    ],
)
def test_genicam_packings(layout, octets, counts):
    assert buffers.pack_genicam(np.array([counts]), layout).tobytes() == bytes.fromhex(octets)
    for order in buffers.ORDERS:
        name, unpacked = layout.replace("RG", order[:2]), f"S{order}{layout[7:9]}"
        mosaic = buffers.bayer(SCENE, unpacked)
        data = buffers.pack_genicam(mosaic, name).tobytes()
        assert light(Frame(data, name, **SIZE)) == light(Frame(mosaic, unpacked))


@pytest.mark.parametrize("layout", ["argb", "abgr", "xRGB", "bgr0", "XRGB8888"])
def test_a_fourth_byte_first_or_as_padding(layout, tmp_path):
    order = Frame(np.zeros((1, 1, 4), np.uint8), layout).layout
    fourth = np.where(np.arange(256) < 128, 0, 255).astype(np.uint8) + np.zeros((192, 1), np.uint8)
    rgba, places = np.dstack([PICTURE, fourth]), ["rgba".index(letter) for letter in order.replace("x", "a")]
    frame, plain = Frame(rgba[..., places].copy(), layout), PICTURE if "x" in order else rgba
    assert light(frame) == light(plain)
    np.testing.assert_array_equal(fastcc.balance(frame, LIGHT), fastcc.balance(rgba, LIGHT)[..., places])
    fastcc.write(tmp_path / "a.png", frame)
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), plain)


def test_a_flat_rgb_buffer_is_its_own_out():
    memory = bytearray(buffers.pad(PICTURE.reshape(192, -1), 800).tobytes())
    frame = Frame(memory, "rgb8", **SIZE, stride=800)
    assert fastcc.balance(frame, LIGHT, out=memory) is memory
    np.testing.assert_array_equal(frame.data, fastcc.balance(PICTURE, LIGHT))


class Tensor:
    """Shares its memory through DLPack alone."""

    def __init__(self, array, requires_grad=False):
        self._array = array
        self.requires_grad = requires_grad

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


def test_a_dlpack_tensor_is_read_in_place():
    assert np.shares_memory(Frame(Tensor(PICTURE)).data, PICTURE)
    assert light(Tensor(PICTURE)) == light(PICTURE)
    with pytest.raises(FastccError, match=r"tensor\.detach\(\)"):
        light(Tensor(SCENE, requires_grad=True))


def test_bytes_with_no_size_say_what_they_need():
    with pytest.raises(FastccError, match="width= and height="):
        light(PICTURE.tobytes())


@pytest.mark.parametrize("mode", ["YCbCr", "CMYK", "HSV", "LAB", "P", "RGBa"])
def test_a_pillow_image_that_is_not_rgb_is_refused_by_name(mode):
    assert light(Image.fromarray(PICTURE)) == light(PICTURE)
    with pytest.raises(FastccError, match=f"mode {mode};"):
        light(Image.new(mode, (8, 8)))
