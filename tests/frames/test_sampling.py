"""Pictures that would mislead a plain grid of samples."""

import numpy as np
import pytest

from fastcc import FastccError, Frame, estimate
from fastcc.colour.spaces import SRGB_CURVE, angular_error
from fastcc.frames.sampling import sample
from tests.scenes import LIGHT, scene

S = scene()


def gap(first, second, model="default"):
    return angular_error(estimate(first, model).illuminant, estimate(second, model).illuminant)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("hidden", [100, 240], ids=["part", "nearly all"])
def test_transparent_pixels_count_as_masked_ones(dtype, hidden):
    image = (np.dstack([S, np.ones(S.shape[:2])]) * 255).astype(dtype)
    image[:, :hidden] = np.random.default_rng(0).random((len(S), hidden, 4)) * (250, 30, 30, 0)
    masked = estimate(image[..., :3], mask=image[..., 3] > 0)
    assert angular_error(estimate(image).illuminant, masked.illuminant) < 1e-3


def test_an_alpha_that_is_zero_everywhere_is_padding():
    assert gap(np.dstack([S, np.zeros(S.shape[:2])]), S) < 1e-3


@pytest.mark.parametrize("period", [4, 8, 10, 15, 16, 30, 32, 60])
@pytest.mark.parametrize("axis", [0, 1])
def test_lines_get_about_their_share_of_the_samples_at_every_phase(period, axis):
    for phase in range(period):
        lines = (np.arange((1080, 1920)[axis]) + phase) % period < 2
        colours = np.where(lines[:, None], (0.5, 1, 0.5), (0.25, 1, 0.5))
        image = colours * np.random.default_rng(0).uniform(0.1, 1, (128, 1, 1))
        red, green, _ = sample(Frame(image if axis else image.swapaxes(0, 1)), None).planes
        assert abs(4 * red.sum() / green.sum() - 1 - 2 / period) < 0.1


@pytest.mark.parametrize("colour", [(245, 245, 245), (16, 16, 16), (200, 30, 30)])
@pytest.mark.parametrize("bars", [(6, 8), (40, 0), (0, 60)], ids=["frame", "letterbox", "pillarbox"])
def test_plain_borders_are_left_out(colour, bars):
    picture = (255 * SRGB_CURVE.encode(S)).astype(np.uint8)
    framed = np.full((192 + 2 * bars[0], 256 + 2 * bars[1], 3), colour, np.uint8)
    framed[bars[0] : bars[0] + 192, bars[1] : bars[1] + 256] = picture
    assert gap(framed, picture, "gray-world") < 1


def test_a_frame_of_flat_bands_has_no_border():
    bands = np.repeat([[0.2, 0.4, 0.3], [0.4, 0.8, 0.6]], 32, axis=0)[:, None].repeat(64, axis=1)
    assert sample(Frame(bands, white=1), None).usable >= 32 * 64


def test_a_plateau_below_the_declared_white_is_clipping():
    clipped = np.minimum(S * 3, 0.9)
    assert gap(Frame(clipped, white=1), clipped) < 0.01


@pytest.mark.parametrize("model", ["default", "ffcc", "gray-world"])
@pytest.mark.parametrize("scale", [1e-39, 1e-42, 1e-310])
def test_subnormal_floats_give_finite_gains(model, scale):
    light = estimate(S * scale, model)
    assert np.isfinite(light.gains).all()
    assert light.valid == (scale > 1e-45)


@pytest.mark.parametrize("encoded", [False, True])
@pytest.mark.parametrize("light", [LIGHT, (1, 0.8, 0.5), (0.8, 0.9, 1)])
def test_an_empty_vignetted_field_is_a_gray_card(encoded, light):
    y, x = np.ogrid[-1:1:480j, -1:1:640j]
    field = 0.8 * (1 - 0.125 * (y * y + x * x))[..., None] * light
    field = field + np.random.default_rng(0).normal(0, 0.015, field.shape)
    image = np.rint(255 * SRGB_CURVE.encode(field)).astype(np.uint8) if encoded else field
    assert angular_error(estimate(image).illuminant, light) < 2


def test_a_mask_of_weights_is_refused_unless_it_has_two_values():
    left = np.broadcast_to(np.arange(256) < 100, S.shape[:2])
    assert estimate(S, mask=np.where(left, 1.0, 1e-6)) == estimate(S, mask=left)
    with pytest.raises(FastccError, match="two values"):
        estimate(S, mask=S[..., 0])
