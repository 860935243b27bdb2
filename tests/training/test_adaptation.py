"""`train` with the default method. `without-gehler.npz` is the sensor networks of `default`, fully trained
by its recipe with `--without gehler`."""

import json
from pathlib import Path

import numpy as np
import pytest

import fastcc
from fastcc.colour.spaces import SRGB_CURVE, to_rgb
from fastcc.frames.frame import UNKNOWN_SHOT
from fastcc.training import score
from fastcc.training.augment.coverage import warmths
from fastcc.training.network import tuning
from fastcc.training.network.pixel_gradients import Examples
from tests.scenes import LIGHT, scene

BASE = Path(__file__).with_name("without-gehler.npz")
PLANES = np.array([scene(64, 64, seed=seed).transpose(2, 0, 1) for seed in range(5)], np.float32, order="C")


@pytest.fixture(scope="module")
def gehler(shared):
    return fastcc.load_dataset(shared / "data" / "gehler")


@pytest.fixture(scope="module")
def camera(gehler):
    return gehler.subset(np.array(gehler.cameras) == "Canon EOS 5D")


@pytest.fixture(scope="module")
def small_camera(gehler):
    """It has 86 frames."""
    return gehler.subset(np.array(gehler.cameras) == "Canon EOS-1Ds")


def share_of_error_left(data, order, count, base=BASE, path=None):
    model, rest = fastcc.train(data.subset(np.sort(order[:count])), base=base), data.subset(order[count:])
    if path:
        model.save(path)
    return score(rest, path or model).errors.mean() / score(rest, base).errors.mean()


def shuffled(data):
    return np.random.default_rng(0).permutation(len(data))


def test_fifty_frames_of_a_new_camera_beat_a_fully_trained_base(camera, tmp_path):
    assert share_of_error_left(camera, shuffled(camera), 50, path=tmp_path / "mine.npz") < 0.9


@pytest.mark.parametrize("count", [1, 10, 50])
@pytest.mark.parametrize("direction", [1, -1], ids=["coolest", "warmest"])
def test_frames_under_one_kind_of_light_do_no_harm(camera, direction, count):
    assert share_of_error_left(camera, np.argsort(direction * warmths(camera)), count) <= 1.03


def test_the_warmer_half_of_the_frames_does_not_pull_daylight_warm(small_camera):
    assert share_of_error_left(small_camera, np.argsort(-warmths(small_camera)), 50) <= 1.03


@pytest.mark.xfail(strict=True, reason="these 50 frames leave the other 36 with 6% more error")
def test_random_frames_do_no_harm_on_the_small_camera(small_camera):
    assert share_of_error_left(small_camera, shuffled(small_camera), 50) <= 1.03


def test_ten_daylight_frames_are_believed_where_the_base_is_grossly_wrong(camera):
    """The labels are tinted in simulation, as by a camera that looks through coloured glass at its card."""
    data = fastcc.Dataset(camera.images, camera.illuminants * (1, 0.6, 1))
    assert share_of_error_left(data, np.argsort(warmths(camera)), 10) < 0.6


def test_calibrated_frames_start_from_the_calibrated_network(camera, shared):
    matrices = json.loads((shared / "data" / "xyz_to_camera.json").read_text())["Canon EOS 5D"]
    calibration = fastcc.Camera(matrices["D65"], matrices["A"])
    frames = [fastcc.Frame(frame.data, camera=calibration) for frame in camera.images]
    data = fastcc.Dataset(frames, camera.illuminants)
    assert share_of_error_left(data, np.argsort(warmths(camera)), 10) <= 1.03
    assert share_of_error_left(data, shuffled(data), 50) < 0.95


def test_rendered_pictures_teach_their_own_cast():
    """Simulated pictures, labelled with a cast that no bundled model would give them."""
    images = [
        (255 * SRGB_CURVE.encode(scene(48, 64, np.ones(3), seed))).astype(np.uint8) for seed in range(18)
    ]
    data = fastcc.Dataset(images, [(1, 0.75, 0.6)] * 18, encoding="srgb")
    assert share_of_error_left(data, np.arange(18), 9, "default") < 0.5


def test_accurate_can_be_adapted_saved_and_mapped(tmp_path):
    data = fastcc.Dataset(list(PLANES[:2].transpose(0, 2, 3, 1)), [LIGHT * (1, 0.6, 1)] * 2)
    (model := fastcc.train(data, "accurate")).save(tmp_path / "mine.npz")
    assert model.estimators["any"].mapped
    assert score(data, tmp_path / "mine.npz").errors == pytest.approx(score(data, model).errors, abs=1e-3)


@pytest.mark.parametrize("kind", ["pixel", "context"])
def test_tuning_every_weight_moves_a_copy_as_far_as_it_is_trusted(kind):
    net, examples = nets()[kind], Examples.empty(200)
    for row in range(200):
        examples.put(row, PLANES[row % 5], to_rgb((0.4, 0.8)))
    gaps = []
    for trust in (1, 0.5, 0):
        tuned = tuning.tuned_throughout(net, examples, trust, np.random.default_rng(0))
        gaps.append(np.abs(tuned.locate_many(PLANES, [UNKNOWN_SHOT] * 5)[:, :2] - (0.4, 0.8)).mean())
    assert gaps[0] < gaps[1] < gaps[2]
    assert gaps[2] == pytest.approx(
        np.abs(net.locate_many(PLANES, [UNKNOWN_SHOT] * 5)[:, :2] - (0.4, 0.8)).mean(), 1e-3
    )


def nets():
    default, accurate = (fastcc.load_model(name).estimators for name in ("default", "accurate"))
    return {
        "pixel": default["camera"],
        "context": accurate["camera"].members[0],
        "rendered": default["rendered"],
    }


@pytest.mark.parametrize("kind", ["pixel", "context", "rendered"])
def test_tuning_sees_what_inference_does_and_its_gradient_is_right(kind):
    net, rng = nets()[kind], np.random.default_rng(0)
    seen, head = (
        tuning.Summaries(*net.summarise(PLANES), to_rgb(rng.normal(0.3, 0.3, (5, 2)))),
        tuning.head_of(net),
    )
    found = net.locate_many(PLANES, [UNKNOWN_SHOT] * 5)[:, :2]
    np.testing.assert_allclose(tuning.predict(net, head, seen), found, atol=1e-5)
    slopes = tuning.head_loss(net, head, seen)[1]
    for place, slope in enumerate(slopes):
        step = (1e-3 * slope / np.linalg.norm(slope)).astype(np.float32)
        moved = ([x + sign * step if n == place else x for n, x in enumerate(head)] for sign in (1, -1))
        above, below = (tuning.head_loss(net, type(head)(*each), seen)[0] for each in moved)
        assert (above - below) / 2 == pytest.approx((slope * step).sum(), rel=0.05)
