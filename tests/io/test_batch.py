import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import tifffile

import fastcc
from fastcc.io import balance_files, estimate_files
from tests.io.samples import photograph, save_dng, save_jpeg, save_png, sensor_counts
from tests.scenes import scene


@pytest.fixture
def folder(tmp_path):
    for seed in range(3):
        save_jpeg(tmp_path / f"in/{seed}.jpg", photograph(seed))
    return tmp_path / "in"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_process_pool_gives_the_serial_results(folder, tmp_path):
    save_dng(folder / "raw.dng", scene())
    (folder / "bad.jpg").write_text("text")
    model = fastcc.load_model("ffcc")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        outcomes = balance_files(folder, tmp_path / "out", executor=pool, model=model)
    assert [o.source.name for o in outcomes if o.error] == ["bad.jpg"]
    for outcome in outcomes[:3] + outcomes[4:]:
        assert outcome.light.posterior == fastcc.estimate(fastcc.read(outcome.source), model).posterior
        assert outcome.output.exists()


def test_files_that_would_share_a_name_all_survive(tmp_path):
    save_jpeg(tmp_path / "one/a.JPG")
    save_jpeg(tmp_path / "two/A.jpg", photograph(1))
    save_dng(tmp_path / "one/a.dng", scene())
    sources = [tmp_path / "one", tmp_path / "two", tmp_path / "one/a.JPG"]
    assert len(balance_files(sources, tmp_path / "out", format="jpg")) == 3
    first = contents(tmp_path / "out")
    assert sorted(first) == ["A-2.jpg", "a-dng.jpg", "a.JPG"]
    assert all(outcome.skipped for outcome in balance_files(sources, tmp_path / "out", format="jpg"))

    balance_files(save_jpeg(tmp_path / "three/a.JPG", photograph(2)), tmp_path / "out")
    later = contents(tmp_path / "out")
    assert len(later) == 4
    assert first.items() < later.items()
    assert all(
        outcome.skipped
        for outcome in balance_files([tmp_path / "three", tmp_path / "one/a.JPG"], tmp_path / "out")
    )


def test_a_run_resumes_and_redoes_only_what_changed(folder, tmp_path):
    def redone(**options):
        return [o.source.name for o in balance_files(folder, tmp_path / "out", **options) if not o.skipped]

    assert len(redone()) == 3
    (tmp_path / "out/1.jpg").unlink()
    assert redone() == ["1.jpg"]
    assert sorted(contents(tmp_path / "out")) == ["0.jpg", "1.jpg", "2.jpg"]
    for options in ({"model": "gray-world"}, {"light": (1, 2, 1)}, {"light": (1, 2, 2)}, {"quality": 80}):
        assert len(redone(**options)) == 3
        assert redone(**options) == []


def test_inputs_and_strangers_are_replaced_only_when_asked(folder, tmp_path):
    originals = contents(folder)
    (tmp_path / "link").symlink_to(folder)
    assert all("would replace it" in outcome.error for outcome in balance_files(folder, tmp_path / "link"))
    assert "not made from it" in balance_files(folder / "0.jpg", folder / "1.jpg")[0].error
    with pytest.raises(fastcc.FastccError, match="cannot be replaced"):
        balance_files(folder, folder, overwrite=True, reference=folder / "0.jpg")
    assert contents(folder) == originals

    save_dng(folder / "raw.dng", scene())
    balance_files(folder, folder, overwrite=True)
    corrected = contents(folder)
    assert not originals.items() & corrected.items()
    assert all(outcome.skipped for outcome in balance_files(folder, folder, overwrite=True))
    assert contents(folder) == corrected


def test_further_pages_are_never_lost(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([photograph()] * 2), photometric="rgb")
    assert "2 pictures" in balance_files(tmp_path, tmp_path, overwrite=True)[0].error
    assert "first of its 2" in balance_files(tmp_path, tmp_path / "out")[0].note


def test_subfolders_are_mirrored_and_the_output_is_not_an_input(folder):
    save_jpeg(folder / "day/0.jpg")
    (folder / "._0.jpg").write_text("left by macOS")
    for _ in range(2):
        outcomes = balance_files(folder, folder / "out", recursive=True, compare=True)
        assert [o.output.relative_to(folder / "out").as_posix() for o in outcomes] == [
            "0.jpg",
            "1.jpg",
            "2.jpg",
            "day/0.jpg",
        ]
    assert fastcc.read(folder / "out/day/before-after/0.jpg.jpg").width > 2 * 128


def test_one_gray_card_serves_a_series(tmp_path):
    for seed in range(3):
        pixels = sensor_counts(seed)
        pixels[:20, :20] = (500, 1000, 700) if seed == 0 else (900, 900, 900)
        pixels[-1, -1] = (500, 1000, 700)
        save_png(tmp_path / f"in/{seed}.png", pixels)
    for outcome in balance_files(tmp_path / "in", tmp_path / "out", card=(2, 2, 16, 16)):
        assert outcome.light.gains == pytest.approx((2, 1, 1.43), abs=0.005)
        assert fastcc.read(outcome.output).data[-1, -1].tolist() == [1000, 1000, 1000]


@pytest.mark.parametrize(
    ("card", "cause"), [((0, 0, 8, 8), "clipped"), ((120, 0, 16, 8), "inside the upright")]
)
def test_a_useless_card_is_refused(tmp_path, card, cause):
    pixels = sensor_counts()
    pixels[:8, :8] = (40000, 65535, 50000)
    with pytest.raises(fastcc.FastccError, match=cause):
        estimate_files(save_png(tmp_path / "a.png", pixels), card=card)


def test_a_reference_fits_only_its_own_kind_of_file(tmp_path):
    reference = save_dng(tmp_path / "a.dng", scene())
    save_dng(tmp_path / "b.dng", scene(), model="Two")
    save_jpeg(tmp_path / "c.jpg")
    same, other_camera, rendered = balance_files(tmp_path, tmp_path / "out", reference=reference)
    assert same.error is None
    assert "measured on a Simulated One" in other_camera.error
    assert "no twin" in rendered.error


def test_smoothing_follows_a_drift_and_drops_flicker(tmp_path):
    drift = np.linspace(0.5, 0.8, 24)
    reds = drift * np.exp(np.random.default_rng(0).normal(0, 0.03, 24))
    reds[12] = 1.0
    for index, red in enumerate(reds):
        save_png(tmp_path / f"frame{index}.png", sensor_counts(light=(red, 1, 0.7)) * (index != 5))
    save_png(tmp_path / "other.png", sensor_counts())
    raw, steady = ([o.light for o in estimate_files(tmp_path, model="gray-world", smooth=n)] for n in (1, 7))
    trend = np.log([light.gains[0] for light in steady[:24]])
    assert np.abs(np.diff(trend)).max() < 0.04
    assert np.ptp(trend + np.log(drift)) < 0.1
    assert steady[24].gains == pytest.approx(raw[24].gains)
    outcomes = balance_files(tmp_path, tmp_path / "out", model="gray-world", smooth=7)
    assert [outcome.light.posterior for outcome in outcomes] == [light.posterior for light in steady]
