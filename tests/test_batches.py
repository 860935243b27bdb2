"""A batch gives what single calls give, however it is held."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastcc
from fastcc import FastccError, Frame, batches
from fastcc.models import BUNDLED
from tests.frames.test_buffers import Tensor
from tests.scenes import LIGHT, scene


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(batches, "_CHUNK", 16)


def stack_of(height=40, width=56, dtype=np.uint16):
    """More than one chunk, with each kind of picture that no network should see."""
    rng = np.random.default_rng(0)
    stack = np.array([scene(height, width, rng.uniform(0.4, 1, 3), seed) for seed in range(21)])
    stack[2], stack[5] = 0, LIGHT / 2
    stack[7, 5:], stack[7, :, 6:] = 0, 0
    stack[9] = LIGHT * rng.normal(0.5, 0.01, stack[9].shape)
    stack[17, :4] = stack[17, -4:] = 0.95
    stack[19] *= 0.02
    return (stack * {"u": 255 if dtype == np.uint8 else 4000, "f": 1}[np.dtype(dtype).kind]).astype(dtype)


def assert_same(lights, singles):
    assert [(x.valid, x.encoding, x.camera) for x in lights] == [
        (x.valid, x.encoding, x.camera) for x in singles
    ]
    np.testing.assert_allclose([x.posterior for x in lights], [x.posterior for x in singles], atol=1e-4)
    for name in ("illuminant", "gains", "error", "valid"):
        np.testing.assert_allclose(getattr(lights, name), [getattr(x, name) for x in singles], rtol=1e-3)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("model", [*BUNDLED, lambda samples: samples.max(axis=(0, 1))])
def test_every_model_gives_its_single_lights(model, dtype):
    stack = stack_of(dtype=dtype)
    assert_same(fastcc.estimate_batch(stack, model), [fastcc.estimate(image, model) for image in stack])


FORMS = {
    "list": (list, False),
    "generator": (iter, False),
    "fortran": (np.asfortranarray, False),
    "dlpack": (Tensor, False),
    "channels first": (lambda x: np.moveaxis(x, 3, 1).copy(), True),
    "dlpack, channels first": (lambda x: Tensor(np.moveaxis(x, 3, 1).copy()), True),
    "list, channels first": (lambda x: list(np.moveaxis(x, 3, 1).copy()), True),
}


@pytest.mark.parametrize("size", [(40, 56), (70, 90), (130, 150)])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_lights_and_pixels(form, size):
    (hold, first), stack = FORMS[form], stack_of(*size)
    lights = fastcc.estimate_batch(hold(stack), channels_first=first)
    assert_same(lights, list(map(fastcc.estimate, stack)))
    balanced = fastcc.balance_batch(hold(stack), channels_first=first, strength=0.7)
    expected = [fastcc.balance(*pair, strength=0.7) for pair in zip(stack, lights, strict=True)]
    assert isinstance(balanced, list) == (form.startswith(("list", "generator")))
    np.testing.assert_array_equal(np.moveaxis(balanced, 1, 3) if first else balanced, expected)


@pytest.mark.parametrize(
    "declared",
    [
        {"layout": "bgr", "black": 64, "white": 4095},
        {"camera": fastcc.Camera.from_gray_card(LIGHT)},
        {"encoding": "srgb"},
        {"encoding": "linear", "white": 10**6},
        {"width": 50},
    ],
)
def test_declarations_apply_to_every_array(declared):
    stack = stack_of()
    assert_same(
        fastcc.estimate_batch(stack, **declared), [fastcc.estimate(Frame(x, **declared)) for x in stack]
    )


def test_frames_of_any_kind_and_masks_can_be_mixed():
    stack, camera = stack_of(), fastcc.Camera.from_gray_card(LIGHT)
    images = [stack[0], Frame(stack[1], camera=camera), Frame(stack[3, ..., 0], "SRGGB12"), stack[4, :20]]
    images += [Frame(stack[6], encoding="camera"), Frame(stack_of(dtype=np.uint8)[0, :39, :, 0], "NV12")]
    masks = [np.indices((40, 56))[1] > 20] * 2 + [None] * 4
    lights = fastcc.estimate_batch(images, masks=masks)
    assert_same(
        lights, [fastcc.estimate(image, mask=mask) for image, mask in zip(images, masks, strict=True)]
    )
    for found, image, light in zip(fastcc.balance_batch(images, lights), images, lights, strict=True):
        np.testing.assert_array_equal(found, fastcc.balance(image, light))
    assert lights[-2:][0] == lights[4]


@pytest.mark.parametrize("lights", [LIGHT, fastcc.Light.from_rgb(LIGHT), np.tile(LIGHT, (3, 1))])
def test_known_lights_correct_in_place(lights):
    stack = stack_of()[:3]
    tensor, expected = np.moveaxis(stack, 3, 1).copy(), [fastcc.balance(image, LIGHT) for image in stack]
    assert fastcc.balance_batch(tensor, lights, tensor, channels_first=True) is tensor
    np.testing.assert_array_equal(np.moveaxis(tensor, 1, 3), expected)


@pytest.mark.parametrize("empty", [[], np.empty((0, 8, 8, 3))])
def test_an_empty_batch_gives_nothing(empty):
    lights = fastcc.estimate_batch(empty)
    assert (lights.illuminant.shape, lights.gains.shape, lights.error.shape) == ((0, 3), (0, 3), (0,))
    assert len(fastcc.balance_batch(empty, lights)) == 0


def test_threads_give_the_serial_results():
    stacks = [stack_of()[start:] for start in range(6)]
    with ThreadPoolExecutor(3) as pool:
        for stack, lights in zip(stacks, pool.map(fastcc.estimate_batch, stacks), strict=True):
            np.testing.assert_allclose(lights.gains, fastcc.estimate_batch(stack).gains, 1e-5)


S = stack_of()[:2]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: fastcc.estimate_batch(S[0]), r"image\[None\]"),
        (lambda: fastcc.estimate_batch(Frame(S[0])), "list of images"),
        (lambda: fastcc.estimate_batch(np.moveaxis(S, 3, 1)), "channels_first=True"),
        (lambda: fastcc.estimate_batch(S, channels_first=True), r"\(3, H, W\)"),
        (lambda: fastcc.estimate_batch([S[0], S[0, ..., 0]]), "image 1: .*gray"),
        (lambda: fastcc.estimate_batch([Frame(S[0])], black=1), "leave out black"),
        (lambda: fastcc.estimate_batch(S, masks=[None]), "each of the 2"),
        (lambda: fastcc.estimate_batch(S.astype(float), encoding="srgb"), "declare white"),
        (lambda: fastcc.balance_batch(S, [LIGHT]), "each of the 2"),
        (lambda: fastcc.balance_batch(S, LIGHT, S[:1]), "each of the 2"),
        (lambda: fastcc.estimate(S), "estimate_batch"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(FastccError, match=cause):
        call()


def test_a_bad_light_is_found_before_anything_is_written():
    stack = S.copy()
    with pytest.raises(FastccError, match="image 1"):
        fastcc.balance_batch(stack, [LIGHT, (1, 0, 1)], stack)
    np.testing.assert_array_equal(stack, S)
