"""`Tracker` on simulated streams."""

import pickle

import numpy as np
import pytest

import fastcc
from fastcc import Camera, FastccError, Frame, Tracker
from fastcc.colour.spaces import REFERENCE_WHITE, SRGB_TO_REFERENCE, angular_error
from fastcc.kernels.frame_changes import coherence, divide, totals
from tests import buffers
from tests.scenes import LIGHT, scene
from tests.streams import WARMER, Isp, expose, pan, with_red_object

SCENE = scene(128, 128) * 0.6
COLOUR_MATRIX = np.linalg.inv(SRGB_TO_REFERENCE / REFERENCE_WHITE[:, None])


def raw(view, rng=None):
    return Frame(view if rng is None else expose(view, rng), encoding="camera", white=1)


def gap(first, second):
    return angular_error(first.illuminant, second.illuminant).max()


def settled(**settings):
    tracker = Tracker(**settings)
    return tracker, [tracker.update(raw(SCENE)) for _ in range(40)][-1]


def jitter(lights):
    series = np.array([light.illuminant for light in lights])
    return angular_error(series[1:], series[:-1]).mean()


def test_the_kernels_against_numpy():
    planes = np.moveaxis(SCENE[::2, ::2], 2, 0).astype(np.float32, order="C")
    planes[:, 10:20] = 0
    pairs = np.array([planes[1].ravel()[:-65], planes[1].ravel()[65:]])
    assert coherence(planes) == pytest.approx(np.corrcoef(pairs[:, pairs.all(axis=0)])[0, 1], abs=1e-3)
    np.testing.assert_allclose(totals(planes), planes.sum(axis=(1, 2)), rtol=1e-4)
    expected = planes / np.array([0.2, 1, 3])[:, None, None]
    divide(planes, 0.2, 3.0)
    np.testing.assert_allclose(planes, expected / expected.max(), rtol=1e-5)
    assert coherence(np.ones((3, 9, 9), np.float32)) == coherence(np.ones((3, 1, 1), np.float32)) == 0


@pytest.mark.parametrize("model", ["default", "ffcc", "gray-world"])
def test_a_still_scene_keeps_its_estimate_and_its_error(model):
    light, single = settled(model=model)[1], fastcc.estimate(raw(SCENE), model)
    assert gap(light, single) < 1e-6 and light.error == pytest.approx(single.error)


@pytest.mark.parametrize("local", [False, True])
def test_jitter_falls_fivefold(local):
    rng = np.random.default_rng(0)
    frames = [raw(view / 8, rng) for view in pan(scene(144, 192), 70, 0.2)]
    tracker, estimate = Tracker(local=local), fastcc.estimate_map if local else fastcc.estimate
    assert jitter([tracker.update(frame) for frame in frames]) < jitter(map(estimate, frames)) / 5


@pytest.mark.parametrize(("fps", "response"), [(30, 0.5), (120, 0.5), (10, 2), (5, 0.5), (1, 0.5), (30, 0)])
@pytest.mark.parametrize("change", [WARMER, WARMER**0.2])
def test_a_switch_is_followed_within_the_response_time(fps, response, change):
    tracker, _ = settled(fps=fps, response=response)
    lights = [tracker.update(raw(SCENE * change)) for _ in range(int(np.ceil(fps * response)) or 1)]
    assert gap(lights[-1], fastcc.estimate(raw(SCENE * change))) < 1


def test_a_fade_is_followed_without_a_jump():
    tracker, _ = settled(model="gray-world")
    frames = [raw(SCENE * WARMER ** (i / 90)) for i in range(90)]
    lights = [tracker.update(frame) for frame in frames]
    assert max(map(gap, lights, lights[1:])) < 0.3
    assert gap(lights[-1], fastcc.estimate(frames[-1], "gray-world")) < 2.5


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("model", ["default", "gray-world"])
def test_a_red_object_crossing_is_ignored(local, model):
    tracker, before = settled(local=local, model=model)
    views = [with_red_object(SCENE, i / 4) for i in range(5)] + [SCENE] * 5
    assert max(gap(tracker.update(raw(view)), before) for view in views * 2) < 1


def useless_views(rng):
    noise = rng.normal(0, 0.01, SCENE.shape) * (1, 0.5, 1)
    banding = rng.normal(0, 0.01, (len(SCENE), 1, 1))
    blank = np.ones_like(SCENE)
    lens_caps = [noise.clip(0), np.abs(noise + banding), 0.06 + noise / 5]
    return [0 * blank, blank, np.nan * blank, blank * (0.8, 0.1, 0.1), rng.random(SCENE.shape), *lens_caps]


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("kind", range(8))
def test_useless_frames_get_the_last_good_gains(local, kind):
    rng = np.random.default_rng(0)
    tracker, before = settled(local=local)
    for _ in range(20):
        held = tracker.update(raw(useless_views(rng)[kind]))
        assert not held.valid and gap(held, before) == 0
    assert tracker.update(raw(SCENE)).valid


def test_a_stream_may_start_with_the_lens_cap_on():
    tracker = Tracker()
    assert tracker.update(raw(SCENE * 0)).gains.tolist() == [1, 1, 1]
    capped = tracker.update(raw(useless_views(np.random.default_rng(0))[-1]), applied=(2, 1.5))
    assert not capped.valid and capped.gains == pytest.approx((2, 1, 1.5))
    assert tracker.update(raw(SCENE)) == fastcc.estimate(raw(SCENE))


def test_a_stream_of_pure_texture_is_tracked_but_its_lens_cap_is_not():
    rng, tracker = np.random.default_rng(0), Tracker()
    assert all(tracker.update(rng.random((48, 64, 3)) * LIGHT).valid for _ in range(20))
    assert not tracker.update(rng.random((48, 64, 3)) / 100).valid


def test_lock_unlock_and_reset():
    tracker, before = settled()
    warm = raw(SCENE * WARMER)
    tracker.lock()
    assert all(tracker.update(warm) == before for _ in range(30))
    tracker.unlock()
    assert gap([tracker.update(warm) for _ in range(15)][-1], fastcc.estimate(warm)) < 1
    tracker.reset()
    tracker.lock()
    assert tracker.update(raw(SCENE)) == tracker.update(warm) == fastcc.estimate(raw(SCENE))


def test_masks():
    left = np.broadcast_to(np.arange(128) < 64, (128, 128))
    assert Tracker(mask=left).update(SCENE) == fastcc.estimate(SCENE, mask=left)
    assert Tracker(mask=left).update(SCENE, mask=~left) == fastcc.estimate(SCENE, mask=~left)


def test_a_map_follows_a_lamp_on_one_side():
    tracker, _ = settled(local=True)
    lit = raw(SCENE * np.where(np.arange(128)[:, None] < 64, WARMER, 1))
    fields = [tracker.update(lit) for _ in range(15)]
    assert gap(fields[-1], fastcc.estimate_map(lit)) < 1 < gap(fields[0], fields[-1])


def test_a_stream_may_change_size_and_encoding():
    tracker, _ = settled(local=True)
    assert tracker.update(raw(scene(60, 200))).illuminant.shape == (60, 200, 3)
    assert gap(tracker.update(buffers.srgb8(SCENE)), fastcc.estimate_map(buffers.srgb8(SCENE))) < 1e-3


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("render", [raw, np.asarray, buffers.srgb8])
def test_the_result_is_the_whole_light(local, render):
    gains = np.array([1.6, 1, 1.2])
    view = expose(SCENE * np.where(np.arange(128)[:, None] < 64, WARMER**0.5, 1), np.random.default_rng(0))
    whole = Tracker(local=local).update(render(view * gains), applied=gains)
    expected = (fastcc.estimate_map if local else fastcc.estimate)(render(view))
    assert angular_error(whole.illuminant, expected.illuminant).mean() < 0.5


@pytest.mark.parametrize("delay", [1, 5])
@pytest.mark.parametrize(
    ("matrix", "camera"), [(None, None), (COLOUR_MATRIX, None), (COLOUR_MATRIX, Camera.from_gray_card(LIGHT))]
)
def test_a_closed_loop_on_processed_frames_settles(matrix, camera, delay):
    isp, tracker = Isp(matrix, delay), Tracker()
    for change in (1, WARMER):
        lights = []
        for _ in range(60):
            picture, gains = isp.process(SCENE * change)
            frame = Frame(buffers.yuv(picture, "NV12"), "NV12", camera=camera)
            lights.append(tracker.update(frame, applied=gains))
            isp.request(lights[-1].gains)
        assert max(gap(light, lights[-1]) for light in lights[40:]) < 0.5
        view = SCENE * change
        unprocessed = buffers.srgb8(view) if matrix is None else Frame(view, encoding="camera", camera=camera)
        assert gap(lights[-1], fastcc.estimate(unprocessed)) < (
            3 if matrix is not None and camera is None else 1
        )


@pytest.mark.parametrize("start", [(12, 1, 0.3), (0.3, 1, 16), (0.2, 1, 0.2)])
def test_a_closed_loop_recovers_from_gains_that_ruin_the_picture(start):
    isp, tracker = Isp(COLOUR_MATRIX, gains=start), Tracker()
    for _ in range(120):
        light = tracker.update(*isp.process(SCENE))
        isp.request(light.gains)
    assert gap(light, fastcc.estimate(raw(SCENE))) < 3


def test_a_tracker_pickles_mid_stream():
    tracker, _ = settled()
    assert pickle.loads(pickle.dumps(tracker)).update(raw(SCENE / 2)) == tracker.update(raw(SCENE / 2))


@pytest.mark.parametrize(
    "settings", [{"fps": 0}, {"fps": np.nan}, {"fps": "30"}, {"response": -1}, {"model": "?"}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(FastccError, match=next(iter(settings))):
        Tracker(**settings)


@pytest.mark.parametrize("applied", [(0, 1, 1), (np.nan, 1), 2, (1, 1, 1, 1), "auto", (1e30, 1, 1)])
def test_bad_gains_are_refused_and_the_state_is_kept(applied):
    tracker, before = settled()
    with pytest.raises(FastccError, match="applied"):
        tracker.update(raw(SCENE), applied)
    assert gap(tracker.update(raw(SCENE)), before) < 1e-6
