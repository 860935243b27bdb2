import numpy as np
import pytest

from fastcc.colour.spaces import angular_error
from fastcc.io import balance_files, estimate_files
from tests.io.batch.lapses import colours_of, flicker_of, save_lapse
from tests.io.batch.trees import actions
from tests.io.samples import photograph, save_dng, save_jpeg
from tests.scenes import scene

BALANCED = scene(96, 168, np.ones(3))


@pytest.mark.parametrize(
    "options", [{"smooth": 5}, {"smooth": 15, "model": "gray-world"}, {"smooth": 9, "strength": 0.5}], ids=str
)
def test_a_cameras_flicker_is_removed(tmp_path, options):
    lapse, steady, out = (tmp_path / name for name in ("lapse", "steady", "out"))
    save_lapse(lapse, BALANCED, 20)
    save_lapse(steady, BALANCED, 20, degrees=0)
    balance_files(lapse, out, **options)
    assert flicker_of(lapse, steady) > 2
    assert flicker_of(out, steady) < flicker_of(lapse, steady) / 5


def test_a_sunset_that_the_model_leaves_alone_still_reddens(tmp_path):
    save_lapse(tmp_path / "lapse", BALANCED, 20, warming=0.4)
    save_lapse(tmp_path / "steady", BALANCED, 20, warming=0.4, degrees=0)
    balance_files(tmp_path / "lapse", tmp_path / "out", smooth=5, model=lambda _: (1, 1, 1))
    colours = colours_of(tmp_path / "out")
    assert angular_error(colours[0], colours[-1]) > 8
    assert flicker_of(tmp_path / "out", tmp_path / "steady") < 1


def test_unrelated_pictures_get_only_the_trend(tmp_path):
    for index in range(6):
        save_jpeg(tmp_path / f"{index}.jpg", photograph(index))
    for outcome in estimate_files(tmp_path, smooth=5, model=lambda _: (1, 0.8, 0.5)):
        assert outcome.light.gains == pytest.approx((0.8, 1, 1.6), rel=1e-4)


def test_a_steady_raw_series_stays_steady(tmp_path):
    for index in range(9):
        linear = scene(96, 128) + np.random.default_rng(index).normal(0, 0.003, (96, 128, 3))
        if index == 4:
            linear[:70] = (0.5, 0.1, 0.05)
        save_dng(tmp_path / f"{index}.dng", linear)
    lights = np.array(
        [each.light.illuminant for each in estimate_files(tmp_path, smooth=5, model="gray-world")]
    )
    assert angular_error(lights, lights[0]).max() < 0.1


def test_a_sequence_is_made_again_when_one_of_its_frames_changes(tmp_path):
    save_lapse(tmp_path / "lapse", BALANCED, 4)
    save_jpeg(tmp_path / "lapse/other.jpg")
    actions(tmp_path / "lapse", tmp_path / "out", smooth=3)
    first = (tmp_path / "out/frame1.jpg").read_bytes()
    (tmp_path / "out/frame1.jpg").unlink()
    assert actions(tmp_path / "lapse", tmp_path / "out", smooth=3).count("corrected") == 1
    assert (tmp_path / "out/frame1.jpg").read_bytes() == first
    (tmp_path / "lapse/frame3.jpg").unlink()
    assert actions(tmp_path / "lapse", tmp_path / "out", smooth=3) == ["corrected"] * 3 + ["already done"]
