import json
import pickle

import numpy as np
import pytest

import fastcc
from fastcc import Camera, FastccError, Frame
from fastcc.colour.spaces import angular_error
from fastcc.kernels.shading import unshade
from tests.colour.shaded import falloff, mosaic_of
from tests.scenes import scene


@pytest.fixture(scope="module")
def imx219(shared):
    return json.loads((shared / "formats/libcamera/imx219.json").read_text())


def light_of(linear, camera, mask=None, **options):
    frame = Frame(mosaic_of(linear), "SRGGB16", camera=camera, **options)
    return fastcc.estimate(frame, "gray-world", mask).illuminant


@pytest.mark.parametrize("kelvin", [3000, 4500, 6000])
@pytest.mark.parametrize("sensor", ["imx219", "imx708_pisp", "ov5647"])
def test_a_shaded_wall_gives_the_files_own_white(shared, sensor, kelvin):
    tuning = json.loads((shared / f"formats/libcamera/{sensor}.json").read_text())
    camera = Camera.from_tuning_file(tuning)
    white = camera.white(kelvin)
    wall = 0.5 * white * falloff(tuning, kelvin, 192, 256)
    assert angular_error(light_of(wall, camera), white) < 0.25


def test_crops_mirrors_and_masks_see_their_own_part_of_the_lens(imx219):
    camera = Camera.from_tuning_file(imx219)
    white = camera.white(4000)
    wall = 0.5 * white * falloff(imx219, 4000, 192, 256)
    corner, mask = wall[:48, 192:], np.zeros((192, 256), bool)
    mask[:48, 192:] = True
    assert angular_error(light_of(corner, camera), white) > 1
    assert angular_error(light_of(corner, camera, crop=(0.75, 0, 0.25, 0.25)), white) < 0.4
    assert angular_error(light_of(corner[::-1, ::-1], camera, crop=(1, 0.25, -0.25, -0.25)), white) < 0.4
    assert angular_error(light_of(wall, camera, mask), white) < 0.4


def test_only_bayer_frames_are_unshaded(imx219):
    image = scene()
    lights = [
        fastcc.estimate(Frame(image, camera=each), "gray-world")
        for each in (Camera.from_tuning_file(imx219), None)
    ]
    assert angular_error(lights[0].illuminant, lights[1].illuminant) < 0.01


def test_shading_is_part_of_a_camera(imx219):
    camera = Camera.from_tuning_file(imx219)
    bare = {"algorithms": [entry for entry in imx219["algorithms"] if "rpi.alsc" not in entry]}
    assert Camera.from_tuning_file(bare).shading is None
    assert Camera.from_tuning_file(bare) != camera == pickle.loads(pickle.dumps(camera))


@pytest.mark.parametrize("crop", [(680, 692, 1920, 1080), (0, 0, 0, 1), (0, 0, 1), "full", (0, 0, np.nan, 1)])
def test_a_bad_crop_is_refused(crop):
    with pytest.raises(FastccError, match="shares of the whole sensor"):
        Frame(np.ones((4, 4), np.uint16), "SRGGB16", crop=crop)


@pytest.mark.parametrize("table", [[1] * 100, [0] * 192, [None] * 192])
def test_a_bad_table_is_refused(imx219, table):
    alsc = {"rpi.alsc": {"calibrations_Cr": [{"ct": 4000, "table": table}]}}
    with pytest.raises(FastccError, match="192 positive gains"):
        Camera.from_tuning_file({"algorithms": [*imx219["algorithms"], alsc]})


@pytest.mark.parametrize("seed", range(6))
def test_the_kernel_agrees_with_plain_interpolation(seed):
    rng = np.random.default_rng(seed)
    planes = (rng.random((3, 5, 7)) * rng.uniform(0.1, 1, (3, 1, 1))).astype(np.float32)
    planes[:, 0, 0] = 0
    warmths = np.sort(rng.normal(0, 0.5, 1 + seed % 3)).astype(np.float32)
    tables = rng.uniform(1, 3, (len(warmths), 3, 35)).astype(np.float32)
    warmth = np.log(planes[0].sum() / planes[2].sum())
    gains = np.apply_along_axis(lambda column: np.interp(warmth, warmths, column), 0, tables)
    expected = planes * gains.reshape(planes.shape)
    greens = expected[1].ravel()[1:]
    assert unshade(planes, tables, warmths) == pytest.approx(
        (expected.max(), greens.min() / greens.max()), 1e-4
    )
    np.testing.assert_allclose(planes, expected / expected.max(), rtol=1e-4)
