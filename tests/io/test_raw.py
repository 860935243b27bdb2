import numpy as np
import pytest
import rawpy

import fastcc
from fastcc.colour.spaces import SRGB_CURVE, angular_error, to_uv
from fastcc.io.metadata import upright
from tests.io.charts import patch_rectangles
from tests.io.samples import BAYER, BLACK, WHITE, X_TRANS, XYZ_TO_CAMERA, save_dng
from tests.scenes import LIGHT, scene

SENSORS = pytest.mark.parametrize("pattern", [BAYER, X_TRANS, None], ids=["bayer", "x-trans", "linear"])


def tint(pixels):
    return angular_error(SRGB_CURVE.decode(pixels / 65535).mean(axis=(0, 1)), np.ones(3))


@SENSORS
@pytest.mark.parametrize(
    ("orientation", "margin"), [(1, 0), (2, 0), (3, 2), (5, 0), (6, 4), (7, 0), (8, 0), (1, 1)]
)
def test_each_sensor_gives_the_scene_upright(tmp_path, pattern, orientation, margin):
    linear = scene(250, 331)
    linear[20:60, 40:80] = 0.5 * LIGHT
    photo = fastcc.read(save_dng(tmp_path / "a.dng", linear, pattern, orientation, margin=margin))
    assert (photo.black[0], photo.white, photo.shot.camera_name) == (BLACK, WHITE, "Simulated One")
    np.testing.assert_allclose(photo.camera.xyz_to_camera, XYZ_TO_CAMERA, atol=0.01)
    ours, expected = (fastcc.estimate(image, "gray-world").illuminant for image in (photo, linear))
    assert angular_error(ours, expected) < 0.5

    card = np.zeros(linear.shape[:2], bool)
    card[30:50, 50:70] = True
    y, x = np.argwhere(upright(card, orientation))[0]
    light = fastcc.io.card_light(photo, (x, y, 20, 20))
    assert angular_error(light.illuminant, LIGHT) < 0.1
    developed = photo.balanced(light)
    assert (developed.height, developed.width) == (photo.height, photo.width)
    assert tint(developed.data[y : y + 20, x : x + 20]) < 0.3


@SENSORS
def test_a_map_is_applied_to_sensor_values_and_blown_areas_stay_white(tmp_path, pattern):
    lights = np.array([[0.8, 1, 0.4]] * 4 + [[0.4, 1, 0.8]] * 4)
    linear = np.repeat(0.3 * lights, 66, axis=0)[:, None].repeat(528, axis=1)
    linear[:, 80:] = 1
    photo = fastcc.read(save_dng(tmp_path / "a.dng", linear, pattern, orientation=6))
    uv = to_uv(lights[::-1]).T[:, None].astype(np.float32)
    pixels = photo.balanced(fastcc.Field(uv, fastcc.estimate(photo), photo.height, photo.width)).data
    assert max(tint(pixels[10:70, 10:60]), tint(pixels[10:70, -60:-10])) < 0.5
    assert pixels[90:-5, 5:-5].min() > 65000


def test_a_four_colour_sensor_becomes_linear_srgb(tmp_path):
    linear = scene()[..., [0, 1, 2, 1]]
    photo = fastcc.read(
        save_dng(tmp_path / "a.dng", linear, np.array([[0, 1], [2, 3]]), colours=(1, 3, 4, 5))
    )
    assert (photo.encoding, photo.data.shape) == ("linear", (192, 256, 3))
    assert fastcc.estimate(photo).valid


def test_a_dng_named_tif_is_still_raw(tmp_path):
    assert fastcc.read(save_dng(tmp_path / "a.tif", scene())).layout == "SRGGB16"


def test_gains_need_no_demosaicing_as_shot_gains_or_matrix(shared, monkeypatch):
    class Undevelopable(rawpy.RawPy):
        postprocess = dcraw_process = None

    monkeypatch.setattr(rawpy, "RawPy", Undevelopable)
    photos = {path.name: fastcc.read(path) for path in (shared / "formats/raw").iterdir()}
    for photo in photos.values():
        light = fastcc.estimate(photo)
        assert light.valid
        assert ((light.gains > 0.2) & (light.gains < 5)).all()
    assert photos["P003911.KDC"].camera is None
    name, *exposure = photos["CRW_0304.CRW"].shot
    assert (name, exposure) == ("Canon PowerShot G2", pytest.approx([0.02, 4, 50], rel=0.02))


@pytest.mark.parametrize("name", ["CRW_0304.CRW", "colorchart.dng"])
def test_a_gray_patch_and_its_neighbour_come_out_gray(shared, tmp_path, name):
    photo = fastcc.read(shared / "formats/raw" / name)
    first, second, _ = patch_rectangles(name, photo.height, photo.width)
    fastcc.write(tmp_path / "a.tif", photo.balanced(fastcc.io.card_light(photo, first)))
    developed = fastcc.read(tmp_path / "a.tif")
    assert (developed.encoding, developed.shot.camera_name) == ("srgb", photo.shot.camera_name)
    own, neighbour = (tint(developed.data[y : y + h, x : x + w]) for x, y, w, h in (first, second))
    assert own < 0.7
    assert neighbour < 2.5


def test_bad_raw_input_is_explained(tmp_path):
    path = save_dng(tmp_path / "a.dng", scene())
    photo = fastcc.read(path)
    with pytest.raises(fastcc.FastccError, match="balanced"):
        fastcc.write(tmp_path / "a.png", photo)
    with pytest.raises(fastcc.FastccError, match="rendered picture"):
        photo.balanced(fastcc.Light.from_rgb(LIGHT, "srgb"))
    for content in (path.read_bytes()[:30000], b"not a RAW file" * 99):
        path.write_bytes(content)
        with pytest.raises(fastcc.FastccError, match=r"a\.dng: it is damaged"):
            fastcc.read(path)
