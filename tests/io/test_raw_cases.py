"""RAW files that mislead a plain reading. All are simulated, but for the cut ones."""

import multiprocessing
import os
import struct
import subprocess
import sys

import numpy as np
import pytest
import rawpy
import tifffile

import fastcc
from fastcc import FastccError
from fastcc.colour.spaces import SRGB_CURVE, XYZ_TO_SRGB, angular_error
from fastcc.io.metadata import upright
from fastcc.kernels.developing import render, scale_sites
from fastcc.rehearsal import rehearse_developing
from tests.io.samples import BAYER, BLACK, WHITE, X_TRANS, XYZ_TO_CAMERA, fractions, save_dng
from tests.scenes import LIGHT, scene

GRAY = np.ones(3)


def colour_of(pixels):
    return SRGB_CURVE.decode(pixels / 65535).mean(axis=(0, 1))


def gray_world(image):
    return fastcc.estimate(image, "gray-world").illuminant


def opcodes(code, *entries):
    """From (opcode, parameters) pairs."""
    data = struct.pack(">I", len(entries)) + b"".join(
        struct.pack(">4I", opcode, 0x01030000, 0, len(body)) + body for opcode, body in entries
    )
    return code, 7, len(data), data


def gain_map(points, area, pitch):
    rows, columns, depth = points.shape
    steps = 1 / (rows - 1), 1 / (columns - 1)
    head = struct.pack(">4i6I4dI", *area, 0, depth, pitch, pitch, rows, columns, *steps, 0, 0, depth)
    return 9, head + points.astype(">f4").tobytes()


def lopsided(y, x):
    """Gains that no flip or turn leaves as they are."""
    return np.stack([1 + 1.2 * x + 0.2 * y, 1 + 0.3 * x + 0 * y, 1 + 0.1 * x + 0.8 * y], axis=-1)


def test_a_shaded_wall_is_even_and_its_light_is_found(shared):
    photo = fastcc.read(shared / "formats/simulated/shaded-gray-wall.dng")
    for model in ("gray-world", "default"):
        assert angular_error(fastcc.estimate(photo, model).illuminant, (0.5, 1, 0.7)) < 0.5
    assert angular_error(fastcc.io.card_light(photo, (0, 0, 24, 24)).illuminant, (0.5, 1, 0.7)) < 0.5
    assert angular_error(fastcc.estimate_map(photo).illuminant, (0.5, 1, 0.7)).max() < 1
    pixels = photo.balanced().data
    centre, corner = colour_of(pixels[118:138, 182:202]), colour_of(pixels[4:14, 4:14])
    assert max(angular_error(centre, GRAY), angular_error(corner, GRAY)) < 0.5
    np.testing.assert_allclose(corner, centre, rtol=0.02)


@pytest.mark.parametrize(
    ("kind", "orientation", "margin"),
    [
        *(("phone", orientation, 0) for orientation in range(1, 9)),
        ("phone", 1, (3, 5)),
        ("drone", 6, 2),
        ("linear", 8, 0),
    ],
)
def test_gain_maps_follow_colours_margins_and_turns(tmp_path, kind, orientation, margin):
    height, width = 96, 128
    y, x = np.ogrid[:height, :width]
    wall = 0.3 * LIGHT / lopsided((y + 0.5) / height, (x + 0.5) / width)
    points = lopsided(*np.ogrid[0:1:5j, 0:1:7j])
    if kind == "phone":
        maps = [gain_map(points[..., [c]], (*site, height, width), 2) for site, c in np.ndenumerate(BAYER)]
    else:
        maps = [(1, b"a warp, passed over"), gain_map(points, (0, 0, height, width), 1)]
    tag = opcodes(51022 if kind == "drone" else 51009, *maps)
    pattern = None if kind == "linear" else BAYER
    photo = fastcc.read(save_dng(tmp_path / "a.dng", wall, pattern, orientation, margin=margin, extra=[tag]))
    for corner in ((4, 4), (70, 4), (4, 70)):
        assert angular_error(fastcc.io.card_light(photo, (*corner, 16, 16)).illuminant, LIGHT) < 0.3
    pixels = photo.balanced(LIGHT).data[6:-6, 6:-6]
    assert np.ptp(pixels) < 0.01 * pixels.max()


def test_radial_vignetting_is_undone(tmp_path):
    y, x = np.ogrid[:96, :128]
    squares = ((y + 0.5 - 48) ** 2 + (x + 0.5 - 32) ** 2) / (48**2 + 96**2)
    wall = 0.3 * LIGHT / (1 + squares + 0.5 * squares**2)[..., None]
    tag = opcodes(51022, (3, struct.pack(">7d", 1, 0.5, 0, 0, 0, 0.25, 0.5)))
    pixels = fastcc.read(save_dng(tmp_path / "a.dng", wall, extra=[tag])).balanced(LIGHT).data[6:-6, 6:-6]
    assert np.ptp(pixels) < 0.01 * pixels.max()


@pytest.mark.parametrize("points", [np.zeros((2, 2, 1)), np.full((2, 2, 1), np.nan), None])
def test_a_broken_gain_map_is_named(tmp_path, points):
    entry = (9, b"short") if points is None else gain_map(points, (0, 0, 0, 0), 1)
    with pytest.raises(FastccError, match="damaged: its lens shading"):
        fastcc.read(save_dng(tmp_path / "a.dng", scene(), extra=[opcodes(51009, entry)]))


def test_a_balanced_small_raw_develops_gray_and_knows_its_gains(shared):
    photo = fastcc.read(shared / "formats/simulated/balanced-small-raw.nef")
    card = fastcc.io.card_light(photo, (8, 8, 24, 24))
    assert angular_error(colour_of(photo.balanced(card).data[10:30, 10:30]), GRAY) < 0.3
    assert photo.camera.applied_gains == pytest.approx((2, 1, 1.4))
    assert photo.camera.temperature(photo.as_shot)[0] == pytest.approx(5500, rel=0.05)


def test_data_that_only_looks_balanced_is_not_taken_for_it(shared, monkeypatch):
    class Magenta(rawpy.RawPy):
        def unpack(self):
            super().unpack()
            self.raw_image[:] = 300

    monkeypatch.setattr(rawpy, "RawPy", Magenta)
    assert fastcc.read(shared / "formats/raw/CRW_0304.CRW").camera.applied_gains == (1, 1, 1)


def test_a_card_serves_files_that_hold_other_gains(tmp_path):
    photos = []
    for name, gains in (("a", (2, 1, 1.4)), ("b", (1.2, 1, 2.2))):
        wall = np.full((48, 64, 3), 0.2 * LIGHT * gains)
        path = save_dng(tmp_path / f"{name}.dng", wall, None, extra=[fractions(50727, gains, "2I")])
        photos.append(fastcc.read(path))
    card = fastcc.io.card_light(photos[0], (8, 8, 24, 24))
    assert angular_error(colour_of(photos[1].balanced(card).data), GRAY) < 0.3


def save_pi_dng(path, linear, gains):
    """As picamera2 and rpicam-still write it: the inverse of the whole way from the sensor to XYZ."""
    ccm = np.array([[1.7, -0.5, -0.2], [-0.3, 1.7, -0.4], [0.0, -0.6, 1.6]])
    matrix = np.linalg.solve(ccm * gains, XYZ_TO_SRGB)
    return save_dng(path, linear, extra=[fractions(50721, matrix), fractions(50728, 1 / gains, "2I")])


@pytest.mark.parametrize("gains", [(1, 1, 1), (1.1, 1, 2.6)])
def test_a_pi_dng_is_estimated_as_with_no_matrix(tmp_path, gains):
    linear = scene(light=np.array([0.85, 1, 0.35]))
    photo = fastcc.read(save_pi_dng(tmp_path / "a.dng", linear, np.array(gains)))
    light = fastcc.estimate(photo)
    bare = fastcc.Frame(photo.data, photo.layout, black=BLACK, white=WHITE)
    assert angular_error(light.illuminant, fastcc.estimate(bare).illuminant) < 0.01
    assert light.cct is None and light.tint is None


def test_a_pi_dng_takes_shading_and_temperature_from_a_tuning_file(shared, tmp_path):
    camera = fastcc.Camera.from_tuning_file(shared / "formats/libcamera/imx219.json")
    white = camera.white(3000)
    gains = camera.shading.under(white).at((np.arange(192) + 0.5) / 192, (np.arange(256) + 0.5) / 256)
    path = save_pi_dng(tmp_path / "a.dng", 0.4 * white / gains[0, ..., :3], GRAY)
    photo = fastcc.read(path, camera=camera)
    light = fastcc.estimate(photo, "gray-world")
    assert light.cct == pytest.approx(3000, rel=0.02)
    assert angular_error(colour_of(photo.balanced(light).data[4:14, 4:14]), GRAY) < 1


@pytest.mark.parametrize("margin", [(0, 8), (0, 624), (5, 3), (6, 0)])
def test_x_trans_margins_change_nothing(tmp_path, margin):
    linear = scene(96, 132)
    linear[20:60, 40:80] = 0.5 * LIGHT
    plain, framed = (
        fastcc.read(save_dng(tmp_path / f"{index}.dng", linear, X_TRANS, margin=each))
        for index, each in enumerate((0, margin))
    )
    assert angular_error(gray_world(framed), gray_world(plain)) < 0.3
    assert angular_error(colour_of(framed.balanced(LIGHT).data[30:50, 50:70]), GRAY) < 0.3


def test_exposure_is_kept_across_a_series(tmp_path):
    def level(linear):
        pixels = fastcc.read(save_dng(tmp_path / "a.dng", linear)).balanced(LIGHT).data
        return colour_of(pixels[100:, 100:])[1]

    linear = 0.3 * scene()
    lamp = linear.copy()
    lamp[10:30, 10:30] = 1
    levels = np.array([level(linear / 2**stops) for stops in range(3)])
    np.testing.assert_allclose(levels[:-1] / levels[1:], 2, rtol=0.2)
    assert level(lamp) == levels[0]


def test_the_tone_curve_rises_from_black_through_mid_gray_to_white(tmp_path):
    ramp = np.linspace(0, 1, 501)[None, :, None].repeat(32, axis=0) * LIGHT / LIGHT.max()
    plain, brighter = (
        fastcc.read(save_dng(tmp_path / "a.dng", ramp, None, extra=[fractions(50730, [stops])]))
        .balanced(LIGHT)
        .data[16]
        / 257
        for stops in (0, 1)
    )
    assert plain[[0, 50, 500], 1] == pytest.approx([0, 124, 255], abs=1)
    assert (np.diff(plain[:, 1]) > 0).all() and np.ptp(plain[10:], axis=1).max() < 1.5
    assert brighter[[10, 500], 1] == pytest.approx(plain[[20, 500], 1], abs=4)


def test_a_sensor_that_clips_early_has_neutral_highlights(tmp_path):
    linear = np.minimum(4 * scene(), 0.85)
    linear[:40, :40] = 0.85
    blown = colour_of(fastcc.read(save_dng(tmp_path / "a.dng", linear)).balanced(LIGHT).data[8:30, 8:30])
    assert angular_error(blown, GRAY) < 0.1 and blown.min() > 0.9


def test_strength_runs_from_the_cameras_balance_to_the_light(tmp_path):
    as_shot = np.array([0.7, 1, 0.5])
    photo = fastcc.read(save_dng(tmp_path / "a.dng", scene(), extra=[fractions(50728, as_shot, "2I")]))
    for strength, light in ((0, as_shot), (0.5, np.sqrt(as_shot * LIGHT))):
        weak = photo.balanced(LIGHT, strength=strength).data
        assert np.abs(weak / 257 - photo.balanced(light).data / 257).mean() < 0.05
    with pytest.raises(FastccError, match="strength"):
        photo.balanced(LIGHT, strength=-1)


def test_given_levels_replace_the_files(tmp_path):
    right = fastcc.read(save_dng(tmp_path / "a.dng", 0.2 * scene()))
    path = save_dng(tmp_path / "b.dng", 0.2 * scene(), extra=[(50714, "H", 1, 0), (50717, "H", 1, 16383)])
    assert angular_error(gray_world(fastcc.read(path)), gray_world(right)) > 3
    mended = fastcc.read(path, black=BLACK, white=WHITE)
    assert angular_error(gray_world(mended), gray_world(right)) < 1e-3
    np.testing.assert_array_equal(mended.balanced(LIGHT).data, right.balanced(LIGHT).data)


def test_given_levels_reach_a_four_colour_sensor(tmp_path):
    sensor = {
        "linear": scene()[..., [0, 1, 2, 1]],
        "pattern": np.array([[0, 1], [2, 3]]),
        "colours": (1, 3, 4, 5),
    }
    right = fastcc.read(save_dng(tmp_path / "a.dng", **sensor))
    path = save_dng(tmp_path / "b.dng", **sensor, extra=[(50714, "H", 1, 0), (50717, "H", 1, 16383)])
    np.testing.assert_array_equal(fastcc.read(path, black=BLACK, white=WHITE).data, right.data)


@pytest.mark.parametrize("kind", ["4x4", "rows", "2x2"])
@pytest.mark.parametrize("margin", [0, (2, 6)])
def test_uneven_black_levels_are_read(tmp_path, kind, margin):
    linear, rng = 0.1 * scene(96, 128), np.random.default_rng(0)
    if kind == "rows":
        deltas = rng.integers(0, 200, 96)
        black, tags = BLACK + deltas[:, None], [fractions(50716, deltas)]
    else:
        side = int(kind[0])
        pattern = rng.integers(100, 400, (side, side))
        black = np.tile(pattern, (96 // side, 128 // side))
        tags = [(50713, "H", 2, (side, side)), (50714, "H", pattern.size, pattern.ravel().tolist())]
    plain = fastcc.read(save_dng(tmp_path / "a.dng", linear))
    photo = fastcc.read(
        save_dng(tmp_path / "b.dng", linear, margin=margin, black=black[..., None], extra=tags)
    )
    assert angular_error(gray_world(photo), gray_world(plain)) < 1
    ours, expected = (each.balanced(LIGHT).data / 257 for each in (photo, plain))
    assert np.abs(ours - expected).mean() < 4


def test_quad_bayer_and_jpeg_xl_are_refused_by_name(tmp_path):
    with pytest.raises(FastccError, match="quad Bayer"):
        fastcc.read(save_dng(tmp_path / "a.dng", scene(), BAYER.repeat(2, 0).repeat(2, 1)))
    with tifffile.TiffFile(save_dng(tmp_path / "b.dng", scene(), None), mode="r+") as tiff:
        tiff.pages[0].tags["Compression"].overwrite(52546)
    with pytest.raises(FastccError, match="JPEG XL"):
        fastcc.read(tmp_path / "b.dng")


@pytest.mark.parametrize("share", [0.3, 0.9])
@pytest.mark.parametrize(
    "name", ["raw/P003911.KDC", "raw/DC0012L.KDC", "raw/CRW_0304.CRW", "simulated/balanced-small-raw.nef"]
)
def test_a_cut_file_is_named_as_damaged(shared, tmp_path, name, share):
    source = shared / "formats" / name
    (tmp_path / source.name).write_bytes(source.read_bytes()[: int(share * source.stat().st_size)])
    with pytest.raises(FastccError, match="damaged"):
        fastcc.read(tmp_path / source.name)


def test_an_overstated_size_is_no_damage(tmp_path):
    with tifffile.TiffFile(save_dng(tmp_path / "a.dng", scene()), mode="r+") as tiff:
        tag = tiff.pages[0].tags["StripByteCounts"]
        tag.overwrite(tag.value[0] + 4096)
    assert fastcc.estimate(fastcc.read(tmp_path / "a.dng")).valid


def test_a_phase_one_file_is_taken_from_libraws_rgb(tmp_path, monkeypatch):
    """No such file is at hand, so a DNG is passed off as one."""
    linear = scene()
    linear[20:60, 40:80] = 0.5 * LIGHT
    path = save_dng(tmp_path / "a.dng", linear, orientation=3)
    monkeypatch.setattr("fastcc.io.codecs.raw_sensor._is_phase_one", lambda *_: True)
    photo = fastcc.read(path)
    assert photo.layout == "rgb" and angular_error(gray_world(photo), gray_world(linear)) < 0.5
    assert angular_error(colour_of(upright(photo.balanced(LIGHT).data, 3)[30:50, 50:70]), GRAY) < 0.3


def test_a_dng_with_two_matrices_uses_both(tmp_path):
    tungsten = XYZ_TO_CAMERA * [[1.1], [1], [1.2]]
    tags = [
        fractions(50721, tungsten),
        (50778, "H", 1, 17),
        fractions(50722, XYZ_TO_CAMERA),
        (50779, "H", 1, 21),
    ]
    camera = fastcc.read(save_dng(tmp_path / "a.dng", scene(), extra=tags)).camera
    assert camera.temperature(fastcc.Camera(tungsten).white(2850))[0] == pytest.approx(2850, abs=2)
    np.testing.assert_allclose(camera.xyz_to_camera, XYZ_TO_CAMERA, atol=1e-4)


def test_warming_up_compiles_what_developing_needs(tmp_path):
    rehearse_developing()
    for pattern in (BAYER, None):
        fastcc.read(save_dng(tmp_path / "a.dng", scene(), pattern)).balanced(LIGHT)
    assert all(len(getattr(kernel, "signatures", [0])) == 1 for kernel in (render, scale_sites))


FORKING = """
import multiprocessing, sys, fastcc
def develop(path):
    return int(fastcc.read(path).balanced((0.5, 1, 0.7)).data.sum())
first = develop(sys.argv[1])
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(develop, sys.argv[1:]).get(timeout=60) == first
"""


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_develops_after_its_parent(tmp_path):
    path = save_dng(tmp_path / "a.dng", scene())
    subprocess.run(
        [sys.executable, "-c", FORKING, path], check=True, env=os.environ | {"OMP_NUM_THREADS": "2"}
    )
