"""Real finished pictures: casts go, and what was meant stays."""

import numpy as np
import pytest

import fastcc
from fastcc import Frame, balance, estimate, estimate_map
from fastcc.colour.spaces import SRGB_CURVE, angular_error
from tests import finished
from tests.finished import chroma, difference, lab, picture

pytestmark = pytest.mark.usefixtures("shared")
each_model = pytest.mark.parametrize("model", ["default", "accurate"])
LUMA = np.array([0.2126, 0.7152, 0.0722])


def missed(reason):
    return pytest.mark.xfail(strict=True, raises=AssertionError, reason=reason)


def look(name):
    return picture(f"look/{name}.jpg")


def with_casts():
    return [picture(name) for name in finished.boxes_of("casts")]


def gaps(first, second):
    return angular_error(*([estimate(image).illuminant for image in images] for images in (first, second)))


def locally(image, model="default"):
    return balance(image, estimate_map(image, model))


@each_model
def test_good_pictures_are_left_alone(model):
    changes = finished.changes(lambda image: balance(image, model=model))
    assert changes.mean() <= 2 and (changes > 5).mean() <= 0.12


@each_model
def test_real_casts_are_removed(model):
    assert finished.whites(lambda image: balance(image, model=model), "casts")[:, 0].mean() <= 8


@missed("3.8 to 3.9: a mild cast is often taken for what was meant")
@each_model
def test_wrong_renderings_come_close_to_the_right_ones(model):
    assert finished.distances(lambda image: balance(image, model=model), finished.pairs()).mean() <= 3.2


def test_bare_floats_fare_as_8_bits_do():
    def as_floats(image):
        return 255 * balance(image / np.float32(255))

    assert finished.changes(as_floats).mean() <= 3 and finished.whites(as_floats, "casts")[:, 0].mean() <= 8


def test_a_white_sky_stays_white():
    image = look("white-sky")
    blown = image.min(axis=2) >= 252
    assert blown.mean() > 0.1 and np.ptp(balance(image)[blown], axis=1).max() <= 3


def test_a_blown_band_stays_white_under_every_cast():
    for image in with_casts():
        banded = image.copy()
        banded[40:90] = 252
        assert (balance(banded)[40:90] == 252).all()


@pytest.mark.parametrize("name", ["plinth", "city"])
def test_blue_does_not_overshoot_to_peach_in_the_highlights(name):
    image = look(name)
    result, bright = balance(image), image.min(axis=2) > 200
    assert lab(result[bright].mean(axis=0))[2] < 3 and chroma(result[bright]) < 6
    assert difference(result, image) > 5


def test_skin_under_tungsten_is_not_sunburnt():
    _, a, b = lab(balance(look("tungsten-skin"))[90:230, 200:330].mean(axis=(0, 1)))
    # Skin of every tone has a hue of about 40° to 65°.
    assert 38 < np.degrees(np.arctan2(b, a)) < 70 and 10 < np.hypot(a, b) < 35


@pytest.mark.parametrize(
    "name",
    ["sunset", pytest.param("smoke", marks=missed("11: taken in part for lamplight")), "fog", "portrait"],
)
def test_what_was_meant_is_left_nearly_alone(name):
    assert difference(balance(look(name)), look(name)) < 3


@pytest.mark.parametrize("model", ["default", "accurate", "no-prior"])
def test_underwater_gains_are_bounded_and_doubted(model):
    light = estimate(look("underwater"), model)
    assert not light.valid or (light.gains.max() <= 16 and 3 < light.error < 45)


@pytest.mark.parametrize("model", ["default", "no-prior"])
def test_a_magenta_cast_keeps_its_brightness(model):
    for name in finished.kept("ordinary")[:12]:
        linear = SRGB_CURVE.decode(picture(name)[::3, ::3] / 255) * (1, 0.15, 0.9)
        result = balance(np.rint(255 * SRGB_CURVE.encode(linear)).astype(np.uint8), model=model)
        assert abs(np.log2((SRGB_CURVE.decode(result / 255) @ LUMA).mean() / (linear @ LUMA).mean())) < 0.5


def test_raised_blacks_stay_neutral():
    image = look("raised-black")
    result = balance(image)
    assert chroma(result[image.max(axis=2) <= 19]) < 2 and difference(result, image) > 5


def test_colours_under_transparency_do_not_count():
    def hiding(colour):
        for image in with_casts():
            rgba = np.dstack([image, np.full(image.shape[:2], 255, np.uint8)])
            rgba[:, :150] = (*colour, 0)
            yield rgba

    assert gaps(hiding((20, 90, 240)), hiding((200, 200, 200))).max() < 0.01


@pytest.mark.parametrize(
    ("value", "shares"), [(245, (0.03, 0.03)), (16, (0.17, 0))], ids=["border", "letterbox"]
)
def test_borders_do_not_decide_the_light(value, shares):
    def framed(image):
        down, across = (round(share * side) for share, side in zip(shares, image.shape, strict=False))
        return np.pad(image, ((down, down), (across, across), (0, 0)), constant_values=value)

    assert gaps(with_casts(), map(framed, with_casts())).mean() < 2


@pytest.mark.parametrize("axis", [0, 1])
def test_the_phase_of_regular_lines_does_not_matter(axis):
    image = with_casts()[3]
    large = image[np.arange(1080) * len(image) // 1080][:, np.arange(1920) * image.shape[1] // 1920]
    lights = []
    for phase in range(30):
        lined = large.copy()
        lined.swapaxes(0, axis)[(np.arange(large.shape[axis]) + phase) % 30 < 2] = (40, 90, 220)
        lights.append(estimate(lined).illuminant)
    assert angular_error(np.array(lights)[:, None], lights).max() < 3


@pytest.mark.parametrize("screen", [(20, 177, 64), (15, 71, 187)], ids=["green", "blue"])
def test_a_screen_behind_the_subject_is_no_cast(screen):
    rng, errors = np.random.default_rng(0), []
    for name in finished.kept("ordinary")[:20]:
        image = picture(name)
        y, x = np.ogrid[-1 : 1 : len(image) * 1j, -1 : 1 : image.shape[1] * 1j]
        cloth = np.array(screen) * (1 - 0.08 * (x * x + y))[..., None] + rng.normal(0, 2, image.shape)
        staged = np.where(((x / 0.5) ** 2 + (y - 0.3) ** 2 < 1)[..., None], image, cloth.clip(0, 255))
        errors.append(angular_error(estimate(staged.astype(np.uint8)).illuminant, np.ones(3)))
    assert np.mean(errors) < 5


def test_error_follows_the_real_error():
    examples = finished.presets()[::3]
    lights = [estimate(wrong) for wrong, _ in examples]
    errors = finished.distances(balance, examples)
    order = np.argsort([light.error for light in lights])
    assert errors[order[:20]].mean() < errors[order[-20:]].mean()


def test_no_prior_neutralises_a_sunset():
    image = look("sunset")
    assert chroma(balance(image, model="no-prior")) < 0.6 * chroma(image)


def test_the_tracker_and_maps_share_the_correction():
    image = look("plinth")
    assert np.array_equal(balance(image, fastcc.Tracker().update(image)), balance(image))
    assert np.array_equal(balance(image, estimate_map(image, window=1000)), balance(image))
    assert np.array_equal(balance(Frame(image[..., ::-1], "bgr")), balance(image)[..., ::-1])


@each_model
def test_maps_even_out_real_rooms(model):
    before, after = (
        finished.whites(way, "rooms").mean(axis=0) for way in (np.asarray, lambda x: locally(x, model))
    )
    assert after[0] <= 5.5 and after[1] <= 0.55 * before[1]


@pytest.mark.parametrize(("model", "most"), [("default", 1.5), ("iffcc", 2)])
def test_maps_do_little_harm_under_one_light(model, most):
    assert (
        finished.harms(lambda image: locally(image, model), lambda image: balance(image, model=model)).mean()
        <= most
    )


@pytest.mark.parametrize(
    ("name", "by_window", "by_lamp"),
    [
        pytest.param(
            "lamp-and-window",
            np.s_[15:55, 165:195],
            np.s_[300:335, 455:490],
            marks=missed("the map is nearly flat"),
        ),
        ("bedroom", np.s_[120:190, 100:135], np.s_[20:50, 330:420]),
    ],
)
def test_the_windows_side_and_the_lamps_are_both_neutral(name, by_window, by_lamp):
    result = locally(look(name))
    assert max(chroma(result[by_window]), chroma(result[by_lamp])) < 8


def test_a_toy_by_a_window_is_not_olive():
    _, a, b = lab(locally(look("toy-by-window"))[330:450, 40:200].mean(axis=(0, 1)))
    assert a > 2 and np.degrees(np.arctan2(b, a)) < 75


def test_hay_is_not_bleached():
    assert difference(locally(look("hay")), balance(look("hay"))) < 1.5


def test_a_tracked_map_of_a_noisy_room_is_steady():
    rng, tracker, image = np.random.default_rng(0), fastcc.Tracker(local=True), look("bedroom")
    frames = ((image + rng.normal(0, 3, image.shape)).clip(0, 255).astype(np.uint8) for _ in range(20))
    maps = np.array([tracker.update(frame).illuminant[::8, ::8] for frame in frames])
    assert angular_error(maps[11:], maps[10:-1]).mean() < 0.1
