"""A trained model remembers the levels and camera of its frames."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest

import fastcc
from fastcc import Camera, FastccError, Frame
from fastcc.colour.spaces import to_rgb
from fastcc.frames.defaults import Defaults
from tests.io.samples import save_png
from tests.scenes import LIGHT, scene

CAMERA = Camera.from_gray_card(LIGHT)
LIGHTS = to_rgb(np.random.default_rng(0).normal((0.7, 0.35), 0.1, (6, 2)))
COUNTS = [(64 + 400 * scene(48, 64, light, seed)).astype(np.uint16) for seed, light in enumerate(LIGHTS)]
S = COUNTS[0]
DECLARED = {"black": 64, "white": 1023, "camera": CAMERA}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "mine.npz"
    fastcc.train(fastcc.Dataset([Frame(x, **DECLARED) for x in COUNTS], LIGHTS), "ffcc", bins=16).save(path)
    return fastcc.load_model(path)


@pytest.mark.parametrize(
    "use",
    [
        lambda image, model: fastcc.estimate(image, model).gains,
        lambda image, model: fastcc.estimate(image, model).tint,
        lambda image, model: fastcc.estimate_map(image, model).uv,
        lambda image, model: fastcc.estimate_batch([image], model).gains,
        lambda image, model: fastcc.balance(image, model=model),
        lambda image, model: fastcc.balance(image, fastcc.estimate_map(image, model)),
        lambda image, model: fastcc.balance(image, fastcc.Tracker(model=model).update(image)),
        lambda image, model: fastcc.balance_batch([image], model=model),
        lambda image, model: fastcc.training.score(fastcc.Dataset([image], LIGHTS[:1]), model).errors,
    ],
)
def test_a_bare_array_is_read_as_the_training_frames_were(model, use):
    forgetful = dataclasses.replace(model, defaults=None)
    np.testing.assert_allclose(use(S, model), use(Frame(S, **DECLARED), forgetful), atol=1e-4)


def test_files_are_read_so_too(model, tmp_path):
    save_png(tmp_path / "a.png", S)
    fastcc.balance_files(tmp_path / "a.png", tmp_path / "b.png", model=model)
    np.testing.assert_array_equal(fastcc.read(tmp_path / "b.png").data, fastcc.balance(S, model=model))


@pytest.mark.parametrize(
    ("frame", "black", "white"),
    [
        (Frame(S - 64, black=0), 0, 1023),
        (Frame(S, black=60, white=1000), 60, 1000),
        (Frame(S, white=1000), 64, 1000),
        (Frame(S.astype(np.float32)), 64, 1023),
        (Frame(0 * S), 64, 1023),
        (Frame(S[..., 0], "SRGGB10"), 64, 1023),
        (Frame(4 * S[..., 0], "SRGGB12"), 256, 4092),
        (Frame((S >> 2).astype(np.uint8)), 16, 255),
        (Frame(S / 1023, white=1), 1 / 16, 1),
        (Frame(S << 6, black=4096), 4096, None),
    ],
)
def test_declared_levels_win_and_the_rest_follow_the_bit_depth(model, frame, black, white):
    completed = model.complete(frame)
    assert (completed.black[0], completed.white, completed.camera) == (black, white, CAMERA)
    assert frame.camera is None


@pytest.mark.parametrize("image", [S / 1023, S << 6, (S - 64) // 8])
def test_values_that_the_levels_cannot_fit_are_refused(model, image):
    with pytest.raises(FastccError, match="black level of 64 in 1023"):
        fastcc.estimate(image, model)


def test_only_what_all_frames_share_is_remembered():
    def remembered(*each):
        return fastcc.Dataset([Frame(S, **x) for x in each], LIGHTS[: len(each)]).defaults()

    assert remembered({}, {}) is None
    assert remembered({"black": 64}, {"black": 256, "camera": CAMERA}) is None
    assert remembered({"black": 63}, {"black": 65, "white": 1023}) == Defaults((64,) * 4)


def test_a_tuning_files_camera_is_saved_whole(shared, tmp_path):
    camera = Camera.from_tuning_file(shared / "formats/libcamera/imx219.json")
    model = dataclasses.replace(fastcc.load_model("gray-world"), defaults=Defaults(camera=camera))
    model.save(tmp_path / "mine.npz")
    loaded = fastcc.load_model(tmp_path / "mine.npz").defaults.camera
    assert loaded == camera
    np.testing.assert_array_equal(loaded.to_reference, camera.to_reference)
    mosaic = S[..., 0]
    expected = fastcc.estimate(Frame(mosaic, "SRGGB10", camera=camera), "gray-world")
    found = fastcc.estimate(Frame(mosaic, "SRGGB10"), tmp_path / "mine.npz")
    assert found.posterior == pytest.approx(expected.posterior)
    assert found.posterior != pytest.approx(fastcc.estimate(Frame(mosaic, "SRGGB10"), "gray-world").posterior)


def test_a_file_of_format_2_still_opens_and_means_the_same():
    """It is never saved again."""
    model = fastcc.load_model(Path(__file__).with_name("format-2.npz"))
    assert model.defaults[:3] == ((64, 65, 65, 66), 1000, 1000)
    camera = model.defaults.camera
    assert (camera.tone_curve.encode(0.25), camera.shading.tables.max(), camera.applied_gains) == (
        0.5,
        2,
        (2, 1, 1),
    )
    np.testing.assert_allclose(camera.white(5500), LIGHT * (2, 1, 1), atol=1e-6)
