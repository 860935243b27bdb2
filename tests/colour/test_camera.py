import json
import pickle

import numpy as np
import pytest

import fastcc
from fastcc import Camera, FastccError, Frame, Light
from fastcc.colour.spaces import A_XYZ, D65_XYZ, REFERENCE_WHITE, XYZ_TO_SRGB, angular_error
from tests.scenes import scene

colour = pytest.importorskip("colour")

DAYLIGHT = np.array([[0.63, -0.05, -0.10], [-0.83, 1.60, 0.25], [-0.20, 0.21, 0.76]])
TUNGSTEN = np.array([[0.73, -0.16, -0.04], [-0.67, 1.40, 0.30], [-0.09, 0.13, 0.78]])
CURVE = [2800, 0.80, 0.35, 4000, 0.60, 0.52, 5500, 0.48, 0.64, 7500, 0.41, 0.72]
MATRIX = [1.7, -0.5, -0.2, -0.3, 1.7, -0.4, 0.0, -0.6, 1.6]
SENSORS = ["imx219", "imx477", "imx708", "imx708_pisp", "ov5647"]


def xyz_of(kelvin, tint):
    uv = colour.temperature.CCT_to_uv_Ohno2013([kelvin, tint])
    return colour.xy_to_XYZ(colour.UCS_uv_to_xy(uv))


def tuning(**awb):
    algorithms = [
        {"rpi.awb": {"ct_curve": CURVE, **awb}},
        {"rpi.ccm": {"ccms": [{"ct": 5000, "ccm": MATRIX}]}},
    ]
    return {"version": 2.0, "algorithms": algorithms}


def assert_temperature(found, kelvin, tint):
    assert 1e6 / found[0] == pytest.approx(1e6 / kelvin, abs=1)
    assert found[1] == pytest.approx(tint, abs=2e-4)


@pytest.mark.parametrize("tint", [-0.015, 0, 0.01])
@pytest.mark.parametrize("kelvin", [2300, 2856, 4000, 5000, 6504, 10000, 25000])
def test_temperature_agrees_with_colour_science(kelvin, tint):
    xyz = xyz_of(kelvin, tint)
    share = np.clip((1 / kelvin - 1 / 6504) / (1 / 2856 - 1 / 6504), 0, 1)
    blended = share * TUNGSTEN + (1 - share) * DAYLIGHT
    assert_temperature(Camera(DAYLIGHT).temperature(DAYLIGHT @ xyz), kelvin, tint)
    assert_temperature(Camera(DAYLIGHT, TUNGSTEN).temperature(blended @ xyz), kelvin, tint)
    if kelvin > 2300:
        for encoding in ("srgb", "linear"):
            light = Light.from_rgb(XYZ_TO_SRGB @ xyz, encoding)
            assert_temperature((light.cct, light.tint), kelvin, tint)


@pytest.mark.parametrize("camera", [None, Camera(DAYLIGHT, TUNGSTEN), Camera.from_tuning_file(tuning())])
@pytest.mark.parametrize(("kelvin", "tint"), [(2400, 0), (3200, -0.01), (5500, 0.02), (20000, 0.003)])
def test_a_light_made_from_a_temperature_reads_back(camera, kelvin, tint):
    light = Light.from_temperature(kelvin, tint, camera)
    assert light.encoding == ("srgb" if camera is None else "camera")
    assert_temperature((light.cct, light.tint), kelvin, tint)


@pytest.mark.parametrize(("kelvin", "tint"), [(5.5, 0), ("5500", 0), (np.nan, 0), (5500, 10), (5500, None)])
def test_a_bad_temperature_is_refused(kelvin, tint):
    with pytest.raises(FastccError, match=r"kelvin|Duv"):
        Light.from_temperature(kelvin, tint)


@pytest.mark.parametrize("rgb", [(0.1, 0.5, 1), (0.2, 1, 0.2), (1, 0.2, 1), (1, 0.1, 0.6)])
def test_a_cast_far_from_any_lamp_has_no_temperature(rgb):
    on_sensor = Light.from_rgb(DAYLIGHT @ np.linalg.solve(XYZ_TO_SRGB, rgb), "camera")
    on_sensor.camera = Camera(DAYLIGHT)
    for light in (Light.from_rgb(rgb, "srgb"), on_sensor):
        assert light.cct is None and light.tint is None


def test_a_tuning_file_brings_its_tone_curve(shared):
    curve = Camera.from_tuning_file(shared / "formats/libcamera/imx219.json").tone_curve
    assert curve.encode(16384 / 65535) == pytest.approx(40642 / 65535)
    levels = np.linspace(0, 1, 50)
    np.testing.assert_allclose(curve.decode(curve.encode(levels)), levels, atol=1e-9)
    assert Camera.from_tuning_file(tuning()).tone_curve is None


def test_only_calibrated_valid_lights_have_a_temperature():
    camera = Camera(DAYLIGHT)
    image = scene(light=DAYLIGHT @ xyz_of(4000, 0))
    assert fastcc.estimate(Frame(image, camera=camera), "gray-world").cct == pytest.approx(4000, rel=0.1)
    for frame in (image, Frame(image, encoding="camera"), Frame(image * 0, camera=camera)):
        light = fastcc.estimate(frame, "gray-world")
        assert light.cct is None and light.tint is None


def test_any_colour_has_a_finite_temperature():
    camera = Camera(DAYLIGHT, TUNGSTEN)
    for rgb in np.exp(np.random.default_rng(0).normal(0, 3, (200, 3))):
        kelvin, tint = camera.temperature(rgb)
        assert 1000 <= kelvin <= 100_000 and np.isfinite(tint)


def test_both_whites_land_on_the_reference_sensor():
    first, second = Camera(DAYLIGHT, TUNGSTEN), Camera.from_gray_card((0.3, 1, 0.8))
    assert angular_error(first.to_reference @ DAYLIGHT @ D65_XYZ, REFERENCE_WHITE) < 0.02
    tungsten = second.to_reference @ second.xyz_to_camera_a @ A_XYZ
    assert angular_error(first.to_reference @ TUNGSTEN @ A_XYZ, tungsten) < 0.02


def test_matrices_as_rawpy_and_dng_tags_give_them():
    assert Camera(np.vstack([DAYLIGHT, np.zeros(3)])) == Camera(DAYLIGHT.ravel()) == Camera(DAYLIGHT)


@pytest.mark.parametrize("matrix", [np.zeros((4, 3)), np.ones((4, 3)), np.eye(2), -np.eye(3), "imx219", None])
def test_a_bad_matrix_is_refused(matrix):
    with pytest.raises(FastccError, match="xyz_to_camera must be"):
        Camera(matrix)


def test_a_gray_card_reads_back_at_its_temperature():
    assert_temperature(Camera.from_gray_card((900, 1000, 300), cct=3000).temperature((9, 10, 3)), 3000, 0)
    with pytest.raises(FastccError, match="kelvin"):
        Camera.from_gray_card((1, 1, 1), cct=5.5)
    with pytest.raises(FastccError, match="positive"):
        Camera.from_gray_card((1, 0, 1))


def test_lights_and_cameras_pickle():
    light = fastcc.estimate(Frame(scene(), camera=Camera.from_tuning_file(tuning())), "gray-world")
    kelvin = light.cct
    stored = pickle.dumps(light)
    assert pickle.loads(stored) == light and pickle.loads(stored).cct == kelvin
    assert len(stored) < 4000


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_real_tuning_file_reads_back_its_own_curve(shared, sensor):
    path = shared / "formats" / "libcamera" / f"{sensor}.json"
    awb = next(entry["rpi.awb"] for entry in json.loads(path.read_text())["algorithms"] if "rpi.awb" in entry)
    camera = Camera.from_tuning_file(path)
    for kelvin, red, blue in np.reshape(awb["ct_curve"], (-1, 3)):
        found, tint = camera.temperature((red / awb["sensitivity_r"], 1, blue / awb["sensitivity_b"]))
        assert found == pytest.approx(kelvin, rel=0.01)
        assert abs(tint) < 0.002


def test_the_noir_file_names_the_model_to_use(shared):
    with pytest.raises(FastccError, match="no-prior"):
        Camera.from_tuning_file(shared / "formats" / "libcamera" / "imx219_noir.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_both_versions_in_any_encoding_give_one_camera(tmp_path, encoding):
    second = tuning()
    first = {name: value for entry in second["algorithms"] for name, value in entry.items()}
    for document in (first, second):
        (tmp_path / "sensor.json").write_text(json.dumps(document, indent=1), encoding, newline="\r\n")
        assert Camera.from_tuning_file(tmp_path / "sensor.json") == Camera.from_tuning_file(second)


def test_a_file_without_matrices_still_gives_its_whites():
    camera = Camera.from_tuning_file({"rpi.awb": {"ct_curve": CURVE, "sensitivity_r": 1.2}})
    assert_temperature(camera.temperature((0.60 / 1.2, 1, 0.52)), 4000, 0)


def test_the_colour_matrix_is_undone():
    undone = Camera.from_tuning_file(tuning()).from_srgb @ np.reshape(MATRIX, (3, 3))
    np.testing.assert_allclose(undone, np.eye(3), atol=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "Expecting value"),
        (json.dumps(tuning())[:50], "not a Raspberry Pi"),
        ("[1, 2]", "one JSON object"),
        ('{"version": 2, "algorithms": []}', "no 'rpi.awb'"),
        ('{"version": 3}', "version 3"),
        (json.dumps({"rpi.awb": {"ct_curve": CURVE}, "rpi.contrast": {"gamma_curve": [0, 0, 9]}}), "pairs"),
        (json.dumps(tuning(bayes=0)), "no-prior"),
        (json.dumps(tuning(ct_curve=CURVE[:-1])), "triples"),
        (json.dumps(tuning(ct_curve=[*CURVE, 9000, None, 1])), "positive"),
        (json.dumps(tuning(ct_curve=[*CURVE, 9, 1, 1])), "temperatures from"),
        (json.dumps(tuning()).replace("1.6]", "1.6, 1]"), "9 numbers"),
    ],
)
def test_a_bad_tuning_file_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "sensor.json").write_text(text)
    with pytest.raises(FastccError, match=rf"sensor\.json.*{cause}"):
        Camera.from_tuning_file(tmp_path / "sensor.json")


def test_a_missing_or_huge_tuning_file_is_refused(tmp_path):
    with pytest.raises(FastccError, match="cannot read"):
        Camera.from_tuning_file(tmp_path / "sensor.json")
    with (tmp_path / "sensor.json").open("wb") as file:
        file.truncate(1 << 25)
    with pytest.raises(FastccError, match="at most 16 MB"):
        Camera.from_tuning_file(tmp_path / "sensor.json")
