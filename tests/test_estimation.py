"""`estimate` on the arrays that break other white-balance tools."""

import tracemalloc

import numpy as np
import pytest

import fastcc
from fastcc import FastccError, Frame, estimate
from fastcc.colour.spaces import angular_error
from fastcc.models.registry import BUNDLED
from tests.scenes import LIGHT, scene

S = scene()
SAME = 0.5
each_model = pytest.mark.parametrize("model", ["default", "ffcc"])


def gap(image, model, reference=S, **keywords):
    return angular_error(estimate(image, model, **keywords).illuminant, estimate(reference, model).illuminant)


def read_only(image):
    image = image.copy()
    image.flags.writeable = False
    return image


FORMS = {
    "10 bits": lambda: (S * 1023).round().astype(np.uint16),
    "12 bits": lambda: (S * 4095).round().astype(np.uint16),
    "16 bits": lambda: (S * 65535).round().astype(np.uint16),
    "int64": lambda: (S * 4095).round().astype(np.int64),
    "tiny floats": lambda: (S * 0.001).astype(np.float32),
    "large floats": lambda: S * 4095,
    "sliced": lambda: S.repeat(2, axis=1)[:, ::2],
    "reversed": lambda: S[::-1, ::-1].copy()[::-1, ::-1],
    "upside down": lambda: S[::-1, ::-1],
    "fortran": lambda: np.asfortranarray(S),
    "read-only": lambda: read_only(S),
    "big-endian": lambda: (S * 4095).astype(">u2"),
    "float16": lambda: S.astype(np.float16),
}


@each_model
@pytest.mark.parametrize("form", FORMS)
def test_storage_does_not_matter(model, form):
    image = FORMS[form]()
    before = image.copy()
    assert gap(image, model) < SAME
    assert np.array_equal(image, before)


@pytest.mark.parametrize("model", BUNDLED)
def test_every_model_gives_a_whole_result(model):
    light = estimate(S, model)
    assert light.valid and light.encoding is None and light.cct is None
    assert np.linalg.norm(light.illuminant) == pytest.approx(1)
    assert light.gains * light.illuminant == pytest.approx(light.illuminant[1])
    assert np.linalg.eigvalsh(light.covariance).min() > 0 and 0 < light.error < 30


@each_model
def test_the_light_is_found(model):
    errors = [angular_error(estimate(scene(seed=seed), model).illuminant, LIGHT) for seed in range(8)]
    assert np.mean(errors) < 3


@each_model
@pytest.mark.parametrize("exposure", [959, 150], ids=["bright", "dim"])
def test_a_declared_black_level_is_removed(model, exposure):
    counts = (S * exposure).round().astype(np.uint16)
    assert gap(Frame(counts + 64, black=64, white=1023), model, counts) < SAME


@each_model
@pytest.mark.parametrize("layout", ["bgr", "bgra", "rgba"])
def test_channel_order_is_declared(model, layout):
    alpha = np.random.default_rng(0).random(S.shape[:2])
    channels = dict(zip("rgba", [*np.moveaxis(S, 2, 0), alpha], strict=True))
    assert gap(Frame(np.stack([channels[name] for name in layout], axis=2), layout), model) < 1e-3


@each_model
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, -1.0])
def test_bad_pixels_are_ignored_and_do_not_spread(model, value):
    image = S.copy()
    image.flat[np.random.default_rng(0).choice(image.size, 200)] = value
    assert gap(image, model) < SAME
    balanced = fastcc.balance(image, model=model)
    assert np.isfinite(balanced[np.isfinite(image).all(axis=2)]).all()


@each_model
@pytest.mark.parametrize("white", [None, 4095])
def test_a_blown_third_is_ignored_and_stays_white(model, white):
    gaps = []
    for seed in range(8):
        whole = (scene(seed=seed) * 4095).astype(np.uint16)
        blown = whole.copy()
        blown[:64] = 4095
        gaps.append(gap(Frame(blown, white=white), model, whole))
        assert (fastcc.balance(Frame(blown, white=white), model=model)[:64] == 4095).all()
    assert np.mean(gaps) < 1.5


@pytest.mark.parametrize("model", BUNDLED)
@pytest.mark.parametrize("case", ["black", "clipped", "masked"])
def test_a_frame_that_says_nothing_is_invalid_and_left_alone(model, case):
    image = {"black": 0 * S, "clipped": np.full(S.shape, 255, np.uint8), "masked": S}[case]
    light = estimate(image, model, mask=np.zeros(S.shape[:2], bool) if case == "masked" else None)
    assert not light.valid and light.gains.tolist() == [1, 1, 1]
    assert np.array_equal(fastcc.balance(image, light), image)


@pytest.mark.parametrize("shape", [(1, 1), (3000, 4000)])
def test_one_flat_colour_gets_a_doubtful_answer(shape):
    light = estimate(np.broadcast_to(np.array([30000, 60000, 42000], np.uint16), (*shape, 3)))
    assert light.valid and light.error > 10
    assert angular_error(light.illuminant, LIGHT) < 0.01


@pytest.mark.parametrize("model", BUNDLED)
def test_any_small_frame_gets_a_finite_answer(model):
    rng = np.random.default_rng(0)
    for _ in range(40):
        image = rng.random((*rng.integers(1, 70, 2), 3)) ** rng.uniform(0.1, 30) * 10.0 ** rng.integers(-9, 9)
        light = estimate(image, model, mask=rng.random(image.shape[:2]) < rng.random() ** 3)
        assert np.isfinite([*light.gains, light.error]).all() and light.gains.min() > 0


@pytest.mark.parametrize("shape", [(48, 64), (0, 0, 3), (3, 48, 64), (2, 48, 64, 3), (48, 64, 2), (5,)])
def test_a_wrong_shape_is_named(shape):
    with pytest.raises(FastccError) as raised:
        estimate(np.ones(shape))
    assert str(shape) in str(raised.value) and isinstance(raised.value, ValueError)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: estimate("photo.jpg"), "fastcc.read"),
        (lambda: estimate(None), "array"),
        (lambda: estimate(S > 0.5), "bool"),
        (lambda: estimate(S.astype(complex)), "complex"),
        (lambda: estimate(S, "grey"), "gray-world"),
        (lambda: estimate(S, 3), "model"),
        (lambda: estimate(S, mask=np.ones((3, 3), bool)), "mask"),
        (lambda: Frame(S, "hsv"), "layout"),
        (lambda: Frame(S, encoding="gamma"), "encoding"),
        (lambda: Frame(S, black=-1), "black"),
        (lambda: Frame(S, black=2, white=1), "below white"),
        (lambda: Frame(S, white=0), "white"),
        (lambda: Frame(S, camera="Canon"), "camera_name"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(FastccError, match=cause):
        call()


def test_what_a_bare_array_is_taken_to_be():
    assert estimate((S * 255).astype(np.uint8)).encoding == "srgb"
    assert estimate(Frame((S * 1023).astype(np.uint16), black=4, white=1023)).encoding is None
    assert estimate(Frame(S, encoding="linear")).encoding == "linear"


@each_model
def test_a_mask_hides_pixels_completely(model):
    image, mask = S.copy(), np.ones(S.shape[:2], bool)
    image[:, :101], mask[:, :101] = (5, 0.1, 0.1), False
    assert angular_error(*(estimate(x, model, mask).illuminant for x in (image, S))) < 0.1


def test_a_small_mask_in_a_large_frame_is_found():
    image, mask = np.full((2000, 3000, 3), 0.5, np.float32), np.zeros((2000, 3000), bool)
    image[1001:1011, 701:711], mask[1001:1011, 701:711] = 0.4 * LIGHT, True
    assert angular_error(estimate(image, mask=mask).illuminant, LIGHT) < 0.01


def test_foliage_is_not_turned_magenta():
    image, leaves = S.copy(), round(0.7 * len(S))
    texture = np.random.default_rng(0).lognormal(0, (0.15, 0.05, 0.2), (leaves, S.shape[1], 3))
    image[:leaves] = S[:leaves, :, 1:2] * LIGHT * (0.5, 0.8, 0.3) * texture
    ours, gray = (angular_error(estimate(image, m).illuminant, LIGHT) for m in ("default", "gray-world"))
    assert ours < gray / 2


def test_the_model_without_a_prior_finds_an_infrared_light():
    light = (1, 0.6, 0.9)
    found = [estimate(scene(light=light, seed=seed), "no-prior").illuminant for seed in range(8)]
    assert angular_error(found, light).mean() < 3


def test_the_model_without_a_prior_follows_any_gains_exactly():
    gains = np.array([3, 1, 0.2])
    assert (
        angular_error(estimate(S * gains, "no-prior").illuminant, estimate(S, "no-prior").illuminant * gains)
        < 0.2
    )


@each_model
@pytest.mark.parametrize("order", "CF")
def test_a_large_frame_is_never_copied(model, order):
    image = np.array(np.tile((S * 4095).astype(np.uint16), (16, 16, 1)), order=order)
    estimate(image, model)
    tracemalloc.start()
    estimate(image, model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20
