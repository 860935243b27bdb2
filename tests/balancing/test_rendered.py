"""The correction for pictures that a camera has rendered."""

import numpy as np
import pytest

from fastcc import FastccError, Field, Frame, Light, balance
from fastcc.colour.spaces import SRGB_CURVE, to_uv
from fastcc.posterior import Posterior

CASTS = [(1.7, 1, 0.35), (0.55, 1, 2.2), (1.2, 1, 0.8), (0.6, 1, 0.5), (1.6, 1, 1.8), (3, 1, 3)]
LUMA = np.array([0.2126, 0.7152, 0.0722])
CAMERA = np.array([[0.60, 0.29, 0.11], [0.07, 0.71, 0.22], [0.02, 0.23, 0.75]])
each_cast = pytest.mark.parametrize("cast", CASTS)
each_shoulder = pytest.mark.parametrize("shoulder", [0.05, 0.5, 1.0])
PIXELS = np.random.default_rng(0).integers(0, 256, (37, 301, 3), np.uint8)


def light_of(cast, shoulder=0.8, encoding="srgb"):
    return Light(Posterior(*to_uv(cast).tolist(), shoulder=shoulder), encoding)


def plain_model(shoulder):
    toe, bend = 0.03 + 0.12 * shoulder, 0.21 + 0.55 * shoulder
    matrix = np.eye(3) + shoulder * (CAMERA - np.eye(3))

    def to_camera(codes):
        q = codes * (codes + toe)
        return q / (1 - bend * q) @ matrix.T

    def to_codes(camera):
        scene = np.maximum(camera @ np.linalg.inv(matrix).T, 0)
        return np.sqrt(scene / (1 + bend * scene) + toe**2 / 4) - toe / 2

    return to_camera, to_codes


def mid_gray(cast):
    return SRGB_CURVE.encode(0.18 * np.array(cast))


@each_shoulder
@pytest.mark.parametrize("cast", [(1.4, 1, 0.6), (0.7, 1, 1.5), (0.9, 1, 0.8)])
def test_midtones_match_the_plain_form(cast, shoulder):
    to_camera, to_codes = plain_model(shoulder)
    codes, gray = np.random.default_rng(0).uniform(0.3, 0.55, (9, 300, 3)), to_camera(mid_gray(cast))
    result = balance(Frame(codes, encoding="srgb"), light_of(cast, shoulder))
    np.testing.assert_allclose(result, to_codes(to_camera(codes) * gray[1] / gray), atol=1e-3)


@each_cast
@each_shoulder
def test_a_mid_gray_comes_out_gray_and_about_as_bright(cast, shoulder):
    result = balance(Frame(mid_gray(cast)[None, None], encoding="srgb"), light_of(cast, shoulder))[0, 0]
    assert np.ptp(result) < 1e-4
    assert abs(np.log2(SRGB_CURVE.decode(result) @ LUMA / (0.18 * LUMA @ cast))) < 0.5


@each_cast
@each_shoulder
def test_a_gray_ramp_is_neutral_from_shadow_to_white(cast, shoulder):
    to_camera, to_codes = plain_model(shoulder)
    ramp = to_codes(np.geomspace(0.01, 100, 500)[None, :, None] * to_camera(mid_gray(cast)))
    result = balance(np.rint(255 * np.minimum(ramp, 1)).astype(np.uint8), light_of(cast, shoulder))[0].astype(
        int
    )
    unclipped = ramp[0].max(axis=1) < 0.95
    assert np.ptp(result[unclipped], axis=1).max() <= 4
    # Past clipping the cast may remain in part, but never turns into its opposite.
    assert ((result - result[:, 1:2]) * np.sign(np.log(cast))).min() >= -12
    assert (result[-1] == 255).all()


@each_cast
def test_white_and_black_stay_neutral_with_no_edge(cast):
    grays = np.arange(256, dtype=np.uint8)[None, :, None].repeat(3, axis=2)
    result = balance(grays, light_of(cast))[0].astype(int)
    assert (result[248:] == grays[0, 248:]).all() and (result[:18] == grays[0, :18]).all()
    assert np.abs(np.diff(result, axis=0)).max() <= 6


@pytest.mark.parametrize(
    ("dtype", "white"), [("u2", 65535), (">u2", 65535), ("f4", 1), ("f8", 1), ("f2", 255), ("i4", 255)]
)
def test_every_dtype_gives_the_same_picture(dtype, white):
    frame = Frame((PIXELS * (white / 255)).astype(dtype), encoding="srgb", white=white)
    result = balance(frame, light_of(CASTS[0]))
    assert result.dtype == dtype
    np.testing.assert_allclose(
        result.astype(float) * (255 / white), balance(PIXELS, light_of(CASTS[0])), atol=1
    )


def test_channel_order_alpha_views_and_writing_in_place():
    light = light_of(CASTS[0])
    expected, bgra = balance(PIXELS, light), PIXELS[..., [2, 1, 0, 1]].copy()
    assert balance(Frame(bgra, "bgra"), light, out=bgra) is bgra
    assert np.array_equal(bgra[..., 2::-1], expected) and np.array_equal(bgra[..., 3], PIXELS[..., 1])
    assert np.array_equal(balance(PIXELS[::2, 5:-9], light), expected[::2, 5:-9])


def test_linear_and_undeclared_values_give_the_same_picture():
    codes, cast = PIXELS / 255, np.array(CASTS[2])
    expected = balance(Frame(codes, encoding="srgb"), light_of(cast))
    linear = balance(Frame(SRGB_CURVE.decode(codes), encoding="linear", white=1), light_of(cast))
    np.testing.assert_allclose(SRGB_CURVE.encode(linear), expected, atol=1e-3)
    np.testing.assert_allclose(
        balance(codes, light_of(cast ** (1 / 2.2), encoding=None)), expected, atol=1e-3
    )


def test_bad_values_stay_and_do_not_spread():
    codes = PIXELS / 255
    codes[0, :3, 1] = np.nan, np.inf, -1
    result = balance(Frame(codes, encoding="srgb"), light_of(CASTS[0]))
    np.testing.assert_array_equal(result[0, :3, 1], codes[0, :3, 1])
    assert np.isfinite(result).sum() == codes.size - 2


def test_a_map_corrects_each_side_as_its_light_would():
    uv = to_uv(CASTS[:2]).T.repeat(2, axis=1)[:, None].astype(np.float32)
    result = balance(PIXELS, Field(uv, light_of(CASTS[2]), *PIXELS.shape[:2])).astype(int)
    for side, cast in ((np.s_[:, :110], CASTS[0]), (np.s_[:, -110:], CASTS[1])):
        assert np.abs(result - balance(PIXELS, light_of(cast)))[side].max() <= 1


@pytest.mark.parametrize("light", [light_of(CASTS[0]), CASTS[0]], ids=["rendered", "plain"])
def test_strength_scales_the_change(light):
    changes = [np.abs(balance(PIXELS, light, strength=s).astype(int) - PIXELS).mean() for s in (0, 0.5, 1)]
    assert changes[0] == 0 and 0.35 < changes[1] / changes[2] < 0.65


@pytest.mark.parametrize("strength", [-0.1, 70, float("nan"), "half", None])
def test_a_bad_strength_is_named(strength):
    with pytest.raises(FastccError, match="strength"):
        balance(PIXELS, CASTS[0], strength=strength)
