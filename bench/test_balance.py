"""`balance` and `estimate_map`, estimate included, beside OpenCV's balancers or a copy of the frame."""

import numpy as np
import pytest

import fastcc
from bench.inputs import (
    SIZES,
    counts,
    gray_world_balance,
    learned_balance,
    learned_features,
    mixed_light,
    octets,
)
from fastcc import Frame

LINEAR = {
    "uint8": lambda image: Frame((image >> 4).astype(np.uint8), encoding="camera"),
    "uint16": Frame,
    "uint16-levels": lambda image: Frame(image, black=64, white=4095),
    "float32": lambda image: Frame(image.astype(np.float32)),
    "float64": lambda image: Frame(image.astype(np.float64)),
    "bgra": lambda image: Frame(np.ascontiguousarray(image[..., [2, 1, 0, 0]]), "bgra"),
    "bayer": lambda image: Frame(image[..., 1] | 1, "SRGGB12"),
}
UNUSUAL = {
    "int32": lambda image: Frame(image.astype(np.int32)),
    "float16": lambda image: Frame(image.astype(np.float16)),
    "big-endian": lambda image: Frame(image.astype(">u2")),
    "fortran": lambda image: Frame(np.asfortranarray(image)),
    "cropped": lambda image: Frame(image[5:-5, 7:-7]),
    "reversed-channels": lambda image: Frame(image[..., ::-1]),
}


@pytest.mark.parametrize("size", SIZES)
def test_linear_8_bit(race, size):
    frame = Frame(octets(size), encoding="camera")
    target = 2 if size == "1080p" else None
    race(lambda: fastcc.balance(frame), gray_world_balance(frame.data), "GrayworldWB", target)


@pytest.mark.parametrize("size", SIZES)
def test_srgb_8_bit(race, size):
    image = octets(size)
    assert fastcc.estimate(image).posterior.shoulder > 0
    race(
        lambda: fastcc.balance(image), learned_balance(image), "LearningBasedWB", 4 if size == "1080p" else 2
    )


@pytest.mark.parametrize("size", ["1080p", "12MP"])
def test_srgb_16_bit(race, size):
    image, balancer = counts(size) << 4, learned_balance(counts(size) << 4)
    balancer.func.__self__.setRangeMaxVal(65535)
    race(lambda: fastcc.balance(Frame(image, encoding="srgb")), balancer, "LearningBasedWB", 2)


@pytest.mark.parametrize(
    ("size", "form"),
    [*(("12MP", form) for form in LINEAR | UNUSUAL), ("100MP", "uint16"), ("100MP", "bayer")],
)
def test_linear_beside_a_copy(race, size, form):
    frame = (LINEAR | UNUSUAL)[form](counts(size))
    race(lambda: fastcc.balance(frame), frame.data.copy, "copy", 1 / 2)


@pytest.mark.parametrize("model", ["default", "iffcc"])
@pytest.mark.parametrize("size", SIZES)
def test_map(race, size, model):
    image = mixed_light(size)
    assert fastcc.estimate_map(image, model).uv.size > 2
    race(lambda: fastcc.estimate_map(image, model), learned_features(image), "extractSimpleFeatures")


@pytest.mark.parametrize("model", ["default", "iffcc"])
@pytest.mark.parametrize("size", ["1080p", "12MP", "100MP"])
def test_map_and_correction(race, size, model):
    image = mixed_light(size)
    race(
        lambda: fastcc.balance(image, fastcc.estimate_map(image, model)),
        learned_balance(image),
        "LearningBasedWB",
        2,
    )


@pytest.mark.parametrize("size", ["1080p", "12MP"])
def test_full_size_map(race, size):
    field = fastcc.estimate_map(mixed_light(size))
    race(lambda: field.illuminant, field.illuminant.copy, "copy")
