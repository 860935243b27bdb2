from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import fastcc
from fastcc.colour.spaces import SRGB_CURVE, angular_error
from fastcc.io import balance_files, estimate_files
from fastcc.io.batch import start_estimating
from tests.io.batch.trees import actions, tree
from tests.io.samples import photograph, save_dng, save_jpeg, save_png, sensor_counts
from tests.scenes import LIGHT, scene

WARM, COOL = (1, 0.8, 0.5), (0.6, 0.8, 1)


def light_of(path, **options):
    (outcome,) = estimate_files(path, model="gray-world", **options)
    assert outcome.error is None
    return outcome.light


@pytest.fixture
def halves(tmp_path):
    """Warm on the left, and cool on the right."""
    return save_png(tmp_path / "halves.png", np.hstack([photograph(light=WARM), photograph(light=COOL)]))


def test_a_region_chooses_the_light(halves):
    for left, light in [(0, WARM), (128, COOL)]:
        alone = fastcc.estimate(photograph(light=light), "gray-world")
        assert angular_error(light_of(halves, region=(left, 0, 128, 96)).illuminant, alone.illuminant) < 1
    assert "region must be" in estimate_files(halves, region=(200, 0, 128, 96))[0].error


@pytest.mark.parametrize("form", ["1", "L", "I;16", "RGB", "P", "RGBA", "jpeg", "turned", "array"])
def test_a_mask_of_any_form_and_scale_chooses_the_light(halves, tmp_path, form):
    left = np.tile(np.arange(64) < 32, (24, 1))
    picture, mask, exif = Image.fromarray(left).convert("L"), tmp_path / "mask.png", Image.Exif()
    if form == "I;16":
        Image.fromarray(np.where(left, 60000, 300).astype(np.uint16)).save(mask)
    elif form == "RGBA":
        Image.merge("RGBA", [Image.new("L", picture.size, 255)] * 3 + [picture]).save(mask)
    elif form == "turned":
        exif[274] = 6
        picture.transpose(Image.Transpose.ROTATE_90).save(mask, exif=exif)
    elif form == "jpeg":
        picture.save(mask := tmp_path / "mask.jpg", quality=60)
    elif form == "array":
        mask = left
    else:
        picture.convert(form).save(mask)
    assert light_of(halves, mask=mask).gains == pytest.approx(light_of(halves, region=(0, 0, 128, 96)).gains)


def test_a_mask_that_does_not_fit_is_named(halves, tmp_path):
    assert "same view" in estimate_files(halves, mask=np.ones((50, 50), bool))[0].error
    (tmp_path / "notes.png").write_text("text")
    for mask, cause in [
        (tmp_path / "notes.png", "no picture"),
        ("nowhere.png", "No such"),
        (np.zeros((3, 8), bool), "hides"),
    ]:
        with pytest.raises(fastcc.FastccError, match=cause):
            estimate_files(halves, mask=mask)


def test_kelvin_and_tint_suit_each_files_own_colours(shoot):
    save_dng(shoot / "d.dng", scene())
    save_png(shoot / "e.png", sensor_counts())
    *good, unknown = balance_files(shoot, "out", kelvin=3400, tint=0.004)
    for outcome in good:
        assert (outcome.light.cct, outcome.light.tint) == pytest.approx((3400, 0.004), rel=0.03)
    assert [good[0].light.encoding, good[3].light.encoding] == ["srgb", "camera"]
    assert "--matrix" in unknown.error


@pytest.mark.parametrize("local", [False, True])
def test_strength_is_that_of_balance(halves, local):
    photo = fastcc.read(halves)
    light = (fastcc.estimate_map if local else fastcc.estimate)(photo, "gray-world")
    for strength in (0, 0.6):
        (outcome,) = balance_files(
            halves, halves.parent / "out", model="gray-world", local=local, strength=strength
        )
        np.testing.assert_array_equal(
            fastcc.read(outcome.output).data, fastcc.balance(photo, light, strength=strength)
        )
        assert (outcome.change > 0) == (strength > 0)


@pytest.mark.parametrize(
    "options",
    [
        {"strength": 0.5},
        {"kelvin": 4000},
        {"region": (0, 0, 50, 50)},
        {"mask": np.tri(96, 128, dtype=bool)},
        {"card": (0, 0, 9, 9)},
        {"reference": "shoot/b.jpg"},
        {"light": fastcc.Light.from_rgb(WARM)},
        {"model": fastcc.load_model("white-patch")},
        {"camera": fastcc.Camera.from_gray_card(LIGHT)},
    ],
    ids=lambda options: next(iter(options)),
)
def test_each_setting_counts_when_resuming(shoot, options):
    actions(shoot, "out")
    assert actions(shoot, "out", **options) == ["corrected"] * 3
    assert actions(shoot, "out", **options) == ["already done"] * 3


def test_a_dry_run_foretells_the_run_and_touches_nothing(shoot):
    balance_files(shoot / "a.jpg", "out", compare=True)
    save_png(shoot / "gray.png", photograph()[..., 0].copy())
    save_jpeg(shoot / "day/a.jpg", photograph(5))
    (shoot / "bad.jpg").write_text("text")
    before = tree("."), sorted(Path().rglob("*"))
    dry = balance_files(shoot, "out", compare=True, recursive=True, dry_run=True)
    assert (tree("."), sorted(Path().rglob("*"))) == before
    real = balance_files(shoot, "out", compare=True, recursive=True)
    assert [each._replace(light=None) for each in dry] == [each._replace(light=None) for each in real]


def test_what_is_passed_over_is_counted(shoot):
    for name in ("x.GPR", "y.gpr", "m31.fits", "a.xmp", "README", ".DS_Store"):
        (shoot / name).write_text("text")
    for name in ("@eaDir/a.jpg/THUMB.jpg", "Rejects/d.jpg", "day/old/e.jpg", "old/f.jpg", "g [1].jpg"):
        save_jpeg(shoot / name)
    run = start_estimating(shoot, recursive=True, exclude=["rejects/", "day/old", "[bc].JPG", "g [1].jpg"])
    assert [outcome.source.name for outcome in run] == ["a.jpg", "f.jpg"]
    assert run.passed_over == {
        ".gpr": 2,
        ".fits": 1,
        ".xmp": 1,
        "with no suffix": 1,
        "system folder": 1,
        "excluded": 5,
    }
    assert start_estimating(shoot).passed_over["subfolder"] == 3
    assert estimate_files([shoot / "a.jpg", shoot / "old"], exclude="*.jpg") == []


@pytest.mark.parametrize(
    "options",
    [{"card": (8, 8, 24, 24)}, {"reference": "1.JPG", "card": (4, 4, 12, 12)}, {"reference": "1.dng"}],
    ids=str,
)
def test_raw_and_jpeg_pairs_are_both_corrected(tmp_path, monkeypatch, options):
    """The JPEGs are half as large, and the camera left them warm."""
    monkeypatch.chdir(tmp_path)
    for number in (1, 2):
        gray = scene(96, 128, np.ones(3), number)
        gray[8:32, 8:32] = 0.4
        save_dng(Path(f"{number}.dng"), gray * LIGHT)
        rendered = np.rint(255 * SRGB_CURVE.encode(gray[::2, ::2] * WARM)).astype(np.uint8)
        save_jpeg(Path(f"{number}.JPG"), rendered, subsampling=0)
    outcomes = balance_files(".", "out", model="gray-world", **options)
    assert [outcome.action for outcome in outcomes] == ["corrected"] * 4
    assert [each.light.posterior for each in outcomes[:2]] == [each.light.posterior for each in outcomes[2:]]
    for outcome in outcomes if "card" in options else ():
        pixels = fastcc.read(outcome.output).data
        assert angular_error(pixels[len(pixels) // 5, len(pixels) // 5], np.ones(3)) < 1.5
