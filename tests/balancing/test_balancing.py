import tracemalloc

import numpy as np
import pytest

import fastcc
from fastcc.colour.spaces import SRGB_CURVE, Curve, Profile, angular_error, to_uv
from tests.scenes import LIGHT, scene

WARM = np.array([1.6, 1.0, 0.5])


def reference(image, lights, white, curve=None, black=0.0):
    gains = lights[..., 1:2] / lights
    level = (image.astype(float) - black) / (white - black)
    level = level * gains if curve is None else curve.encode(curve.decode(level) * gains)
    return np.clip(level * (white - black) + black, 0, white)


def random_field(height, width, encoding=None):
    uv = np.random.default_rng(1).normal(0, 0.4, (2, 5, 7)).astype(np.float32)
    return fastcc.Field(uv, fastcc.Light.from_rgb(LIGHT, encoding), height, width)


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "i2", "i4", "u8", "f2", "f4", ">f4", "f8"])
@pytest.mark.parametrize("light", [LIGHT, WARM])
def test_linear_gains_match_the_reference(dtype, light):
    image = (scene(37, 301) * 250).astype(dtype)
    result = fastcc.balance(fastcc.Frame(image, encoding="camera", white=255, black=8), light)
    assert result.dtype == image.dtype
    np.testing.assert_allclose(result, reference(image, light, 255, black=8), atol=0.51)


@pytest.mark.parametrize(
    ("dtype", "white", "tolerance"), [("u1", 255, 0.51), ("u2", 65535, 1), ("f4", 1, 2e-5)]
)
@pytest.mark.parametrize("light", [LIGHT, WARM])
def test_srgb_is_scaled_in_linear_light(dtype, white, tolerance, light):
    image = (np.random.default_rng(0).random((40, 301, 3)) * 0.9 * white).astype(dtype)
    result = fastcc.balance(fastcc.Frame(image, encoding="srgb"), light)
    np.testing.assert_allclose(result, reference(image, light, white, SRGB_CURVE), atol=tolerance)


@pytest.mark.parametrize(
    ("dtype", "encoding", "tolerance"), [("u1", "srgb", 1), ("u1", "linear", 0.51), (">f4", "srgb", 0.01)]
)
def test_a_map_is_applied_as_its_illuminant_says(dtype, encoding, tolerance):
    image = (scene(203, 401) * 255).astype(dtype)
    field = random_field(203, 401, encoding)
    result = fastcc.balance(fastcc.Frame(image, encoding=encoding, white=255), field)
    expected = reference(image, field.illuminant, 255, SRGB_CURVE if encoding == "srgb" else None)
    np.testing.assert_allclose(result, expected, atol=tolerance)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("light", [None, WARM, random_field(192, 256)])
def test_channel_order_is_kept_and_alpha_untouched(dtype, light):
    rgb = (scene() * 200).astype(dtype)
    alpha = np.random.default_rng(0).integers(1, 256, size=(192, 256, 1)).astype(dtype)
    result = fastcc.balance(fastcc.Frame(np.concatenate([rgb[..., ::-1], alpha], axis=2), "bgra"), light)
    np.testing.assert_array_equal(result[..., 3:], alpha)
    np.testing.assert_allclose(result[..., 2::-1], fastcc.balance(rgb, light), rtol=1e-6)


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 4095), ("f8", 0.1)])
@pytest.mark.parametrize("light", [LIGHT, WARM, (1.3, 1, 1.2)])
def test_blown_areas_stay_white_and_in_range(dtype, white, light):
    image = (scene() * white).astype(dtype)
    image[:64] = white
    result = fastcc.balance(image, light)
    assert (result[:64] == image[:64]).all()
    assert result.max() == image.max()


def test_a_clipped_colour_is_not_whitened():
    assert fastcc.balance(np.array([[[1000, 100, 100]]], np.uint16), (2, 1, 1)).tolist() == [
        [[500, 100, 100]]
    ]


def test_bad_pixels_pass_through_and_do_not_spread():
    clean = scene()
    image = clean.copy()
    image[5, 5], image[9, 9, 1], image[20, 20, 0] = np.nan, np.inf, -3
    result, bad = fastcc.balance(image, WARM), image != clean
    np.testing.assert_array_equal(result[bad], image[bad])
    np.testing.assert_array_equal(result[~bad], fastcc.balance(clean, WARM)[~bad])


@pytest.mark.parametrize(
    "view", [np.asfortranarray, lambda a: a[::-1, ::-1], lambda a: a[::2, 1::3], lambda a: a]
)
def test_any_memory_order_can_be_balanced_in_place(view):
    image = view((scene(400, 500) * 4095).astype(np.uint16))
    expected = fastcc.balance(image.copy(), WARM)
    assert fastcc.balance(image, WARM, out=image) is image
    np.testing.assert_array_equal(image, expected)


def test_an_overlapping_out_is_safe():
    image = scene()
    expected = fastcc.balance(image, WARM)
    np.testing.assert_array_equal(fastcc.balance(image, WARM, out=image[::-1]), expected)


@pytest.mark.parametrize("order", ["RGGB", "GRBG", "GBRG", "BGGR"])
@pytest.mark.parametrize("light", [WARM, random_field(51, 75)])
def test_a_mosaic_is_scaled_site_by_site(order, light):
    rgb = (scene(51, 75) * 900 + 64).astype(np.uint16)
    sites = np.tile(np.array(["RGB".index(c) for c in order]).reshape(2, 2), (26, 38))[:51, :75, None]
    buffer = np.full((51, 161), 7, np.uint8)
    buffer[:, :150] = np.take_along_axis(rgb, sites, 2)[..., 0].view(np.uint8)
    result = fastcc.balance(fastcc.Frame(buffer, f"S{order}10", black=64, width=75), light)
    expected = fastcc.balance(fastcc.Frame(rgb, black=64, white=1023), light)
    np.testing.assert_array_equal(
        result[:, :150].view(np.uint16), np.take_along_axis(expected, sites, 2)[..., 0]
    )
    assert (result[:, 150:] == 7).all()


def test_a_profile_is_balanced_in_its_own_space():
    to_srgb = np.array([[1.398, -0.398, 0], [0, 1, 0], [0, -0.043, 1.043]])
    curve = Curve(2.2)
    gray = curve.encode(np.linalg.solve(to_srgb, LIGHT * 0.4)).reshape(1, 1, 3)
    frame = fastcc.Frame(gray, encoding="srgb", profile=Profile(curve, to_srgb))
    np.testing.assert_allclose(fastcc.estimate(frame).posterior[:2], to_uv(LIGHT), atol=1e-4)
    assert angular_error(fastcc.balance(frame)[0, 0], (1, 1, 1)) < 0.01


def test_a_light_from_another_encoding_is_converted_or_refused():
    picture = np.rint(SRGB_CURVE.encode(scene()) * 255).astype(np.uint8)
    light = fastcc.estimate(picture)
    linear = fastcc.balance(fastcc.Frame(scene(), encoding="linear", white=1), light)
    assert np.median(np.abs(SRGB_CURVE.encode(linear) * 255 - fastcc.balance(picture))) < 1
    for image, other in ((picture / 255, light), (picture, fastcc.estimate(picture / 255))):
        with pytest.raises(fastcc.FastccError, match="declare both"):
            fastcc.balance(image, other)
    with pytest.raises(fastcc.FastccError, match="camera"):
        fastcc.balance(picture, fastcc.estimate(fastcc.Frame(scene(), encoding="camera")))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"light": (1, 0, 1)}, "three positive numbers"),
        ({"out": np.empty((192, 256, 3), np.float32)}, "float64 array of shape"),
        ({"out": np.broadcast_to(0.0, (192, 256, 3))}, "read-only"),
        ({"light": random_field(256, 192)}, "same view"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(fastcc.FastccError, match=message):
        fastcc.balance(scene(), **arguments)


@pytest.mark.parametrize("layout", ["BayerRG12p", "SRGGB10_CSI2P"])
def test_a_layout_that_cannot_be_written_says_what_to_do(layout):
    with pytest.raises(fastcc.FastccError, match="gains to the camera"):
        fastcc.balance(fastcc.Frame(np.ones((12, 30), np.uint8), layout, width=16))


def test_a_24_megapixel_map_needs_little_more_than_its_output():
    image = np.tile((scene(400, 600) * 255).astype(np.uint8), (10, 10, 1))
    fastcc.balance(image[:400, :600].copy(), fastcc.estimate_map(image[:400, :600], "ffcc"))
    tracemalloc.start()
    fastcc.balance(image, fastcc.estimate_map(image))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= 1.2 * image.nbytes


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", ">i2", "u2", "i4", "u4", "i8", "u8"])
def test_the_ends_of_every_integer_type_do_not_wrap(dtype):
    limits = np.iinfo(dtype)
    image = np.array([[[limits.max] * 4, [limits.min] * 4, [40, 50, 30, 7]]], dtype)
    result = fastcc.balance(fastcc.Frame(image, "rgba", "camera"), (0.5, 1, 2))
    assert result[0, 1:].tolist() == [[limits.min] * 4, [80, 50, 15, 7]]
    np.testing.assert_allclose(result[0, 0], limits.max, rtol=1e-12)


@pytest.mark.parametrize("light", [(0.5, 1, 0.7), (1.4, 1, 0.6)])
@pytest.mark.parametrize("layout", ["rgb", "bgra"])
def test_large_16_bit_srgb_matches_its_own_rows(layout, light):
    image = np.random.default_rng(0).integers(2**16, size=(601, 601, len(layout)), dtype=np.uint16)
    image[0, :9] = 65535
    whole, rows = (fastcc.balance(fastcc.Frame(x, layout, "srgb"), light) for x in (image, image[:100]))
    np.testing.assert_allclose(whole[:100], rows, atol=1)
