"""`Tracker` on simulated streams."""

import pickle

import numpy as np
import pytest

import fastcc
from fastcc import Camera, FastccError, Frame, Tracker
from fastcc.colour.spaces import D65_XYZ, REFERENCE_WHITE, SRGB_TO_REFERENCE, angular_error
from fastcc.kernels.frame_changes import coherence, compare_cells, divide, redraw, totals
from fastcc.posterior import Posterior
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


@pytest.mark.parametrize("shape", [(64, 64), (37, 50), (8, 8)])
def test_comparing_cells_against_numpy(shape):
    rng = np.random.default_rng(0)
    plane = (rng.random(shape) * (rng.random(shape) > 0.2)).astype(np.float32)
    before = rng.random((8, 8), np.float32)
    rows, columns = (np.arange(8) * side // 8 for side in shape)
    sums, counts = (np.add.reduceat(np.add.reduceat(x, rows), columns, 1) for x in (plane, np.sign(plane)))
    means = sums / counts.clip(1)
    logs = np.sort(np.log(means[means > 0] / before[means > 0]))
    half = len(logs) // 2
    ranges = logs[half:] - logs[:-half]
    kept = np.where(means > 0, means, before)
    found = compare_cells(plane, before)
    assert found == pytest.approx((ranges.min(), logs[ranges.argmin() + half // 2]), abs=1e-4)
    np.testing.assert_allclose(before, kept, rtol=1e-5)
    assert compare_cells(plane[:1, :1].copy(), before) == (0, 0)


def test_redrawing_against_numpy():
    planes = np.linspace(0, 1, 300, dtype=np.float32).reshape(3, 10, 10)
    table = np.sqrt(np.linspace(0, 1, 17, dtype=np.float32))
    expected = np.interp(np.sqrt(1.2 * planes), np.linspace(0, 1, 17), table)
    redraw(planes, 1.2, table)
    np.testing.assert_allclose(planes, expected, atol=1e-5)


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


def photograph(shared, number):
    return fastcc.read(shared / f"data/intel-tau-384x256/images/S_IMX135_field_{number:03}.png").data


def test_a_dark_scene_after_a_bright_one_is_followed(shared):
    tracker, first = Tracker(), Frame(photograph(shared, 4), encoding="camera")
    dark = Frame(photograph(shared, 10) * (0.15, 0.1, 0.05), encoding="camera")
    lights = [tracker.update(frame) for frame in [first] * 30 + [dark]]
    assert lights[-1] == fastcc.estimate(dark)


@pytest.mark.parametrize(("contrast", "exposure", "frames"), [(0.17, 0.05, 15), (0, 1, 45)])
def test_a_view_that_is_mostly_noise_is_followed_in_the_end(contrast, exposure, frames):
    rng, (tracker, _) = np.random.default_rng(0), settled(model="gray-world")
    view = (SCENE / SCENE.mean(axis=(0, 1))) ** contrast * LIGHT * WARMER * 0.3 * exposure
    takes = [raw(view * rng.uniform(0.3, 1.7, (128, 128, 1))) for _ in range(frames)]
    lights = [tracker.update(take) for take in takes]
    assert not lights[0].valid and lights[-1].valid
    assert gap(lights[-1], fastcc.estimate(takes[-1], "gray-world")) < 1


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("between", [[], [SCENE * 0] * 3])
def test_a_cut_is_taken_at_once(local, between):
    tracker, _ = settled(local=local)
    other = scene(128, 128, LIGHT * WARMER, seed=1) * 0.6
    lights = [tracker.update(raw(view)) for view in [*between, other, SCENE]]
    estimate = fastcc.estimate_map if local else fastcc.estimate
    assert gap(lights[-2], estimate(raw(other))) < 1e-3 and gap(lights[-1], estimate(raw(SCENE))) < 1e-3


def test_cuts_between_moving_photographs_are_found_and_pans_are_not_cuts(shared):
    rng, tracker = np.random.default_rng(0), Tracker(model="gray-world")
    for number in range(11, 21):
        picture = photograph(shared, number)
        frames = [raw(view, rng) for view in pan(picture * (0.6 / picture.max()), 8, number % 3)]
        fresh = [tracker.update(frame) == fastcc.estimate(frame, "gray-world") for frame in frames]
        assert fresh == [True] + [False] * 7


def test_a_whip_pan_is_not_a_run_of_cuts():
    tracker = Tracker(model="gray-world")
    frames = [raw(view) for view in pan(scene(144, 192) * 0.6, 20, 15)]
    assert not any([tracker.update(f) == fastcc.estimate(f, "gray-world") for f in frames][3:])


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("applied", [None, (1.5, 1.2)])
def test_an_estimate_stands_for_its_frame(local, applied):
    rng, estimate = np.random.default_rng(0), fastcc.estimate_map if local else fastcc.estimate
    frames = [raw(view, rng) for view in [SCENE] * 5 + [SCENE * WARMER**0.5] * 12]
    frames.insert(5, raw(SCENE * 0))
    seeing, told = (Tracker(local=local, model="gray-world") for _ in range(2))
    for frame in frames:
        found = estimate(frame, "gray-world")
        kept = found.illuminant
        assert gap(told.update(found, applied), seeing.update(frame, applied)) < 0.2
        np.testing.assert_array_equal(found.illuminant, kept)


def test_a_light_that_was_very_sure_does_not_stick():
    sure, doubtful = (
        fastcc.Light(Posterior(u, -u, spread, 0, spread)) for u, spread in ((0, 1e-6), (0.4, 0.02))
    )
    tracker = Tracker()
    assert gap([tracker.update(light) for light in [sure] * 20 + [doubtful] * 15][-1], doubtful) < 1


@pytest.mark.parametrize("change", [WARMER, WARMER**0.2])
def test_a_finished_pictures_light_follows_a_switch_but_only_creeps_after_an_object(change):
    tracker, picture = Tracker(model="gray-world"), buffers.srgb8(SCENE)
    red, relit = buffers.srgb8(with_red_object(SCENE, 0.5)), buffers.srgb8(SCENE * change)
    lights = [tracker.update(view) for view in [picture] * 20 + [red] * 250]
    assert max(map(gap, lights, lights[1:])) < 0.1 < 5 < gap(lights[0], lights[-1])
    tracker.reset()
    lights = [tracker.update(view) for view in [picture] * 20 + [relit] * 15]
    assert gap(lights[-1], fastcc.estimate(relit, "gray-world")) < 1


def test_known_lights_are_tracked_and_misuse_is_named():
    tracker, warm = Tracker(), fastcc.Light.from_rgb(LIGHT * WARMER)
    lights = [tracker.update(light) for light in [fastcc.Light.from_rgb(LIGHT)] * 20 + [warm] * 15]
    assert gap(lights[20], lights[0]) == 0 and gap(lights[-1], warm) < 1
    with pytest.raises(FastccError, match="mask"):
        tracker.update(warm, mask=np.ones((2, 2), bool))
    with pytest.raises(FastccError, match="Field"):
        Tracker(local=True).update(warm)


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
    expected = (fastcc.estimate_map if local else fastcc.estimate)(
        view if render is buffers.srgb8 else render(view)
    )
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
        unprocessed = view if matrix is None else Frame(view, encoding="camera", camera=camera)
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


def imx219_loop(shared, number, tone_curve, camera=None):
    """The last second's lights from a simulated IMX219, whose gains take effect four frames late."""
    sensor = Camera.from_tuning_file(shared / "formats/libcamera/imx219.json")
    view = photograph(shared, number)[::2, ::2] * (sensor.xyz_to_camera @ D65_XYZ / (0.54, 1, 0.64))
    view *= 0.4 / np.percentile(view, 99.5)
    isp, tracker, lights = Isp(np.linalg.inv(sensor.from_srgb), 4, tone_curve=tone_curve), Tracker(), []
    for _ in range(90):
        picture, gains = isp.process(view)
        lights.append(tracker.update(Frame(picture, camera=camera), gains))
        isp.request(lights[-1].gains)
    return lights[60:]


@pytest.mark.parametrize("number", [11, 14, 17])
def test_a_loop_through_a_strong_unknown_matrix_learns_not_to_swing(shared, number):
    lights = imx219_loop(shared, number, None)
    assert max(gap(light, lights[-1]) for light in lights) < 0.5


@pytest.mark.parametrize("number", [11, 14, 17])
def test_a_cameras_own_tone_curve_is_undone(shared, number):
    toned, plain = (Camera.from_tuning_file(shared / "formats/libcamera/imx219.json") for _ in range(2))
    plain.tone_curve = None
    assert gap(*(imx219_loop(shared, number, c.tone_curve, c)[-1] for c in (toned, plain))) < 0.2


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
