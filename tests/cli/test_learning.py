import json
import re
import shutil

import numpy as np
import pytest

import fastcc
from fastcc.colour.spaces import angular_error
from fastcc.training import cross_validate, score, statistics
from tests.io.samples import save_png, sensor_counts

QUICK = ("--method", "ffcc")


@pytest.fixture
def folder(tmp_path):
    rng, rows = np.random.default_rng(0), ["file,r,g,b,camera"]
    for index in range(12):
        light = (rng.uniform(0.4, 0.9), 1, rng.uniform(0.4, 0.9))
        name = f"<img src=x>{index}.png"
        save_png(tmp_path / "set" / name, (sensor_counts(index, light) // 16).astype(np.uint8))
        rows.append(f"{name},{light[0]},1,{light[2]},<b>{index % 2}")
    (tmp_path / "set/labels.csv").write_text("\n".join(rows))
    return tmp_path / "set"


def results(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_train_reports_held_out_error_and_its_model_reads_the_same_files(run, folder):
    lines = run("train", folder, "-o", "mine.npz", *QUICK).stdout.splitlines()
    data = fastcc.load_dataset(folder)
    assert re.match(
        rf"ffcc \(cross-validated\) +{statistics(cross_validate(data, 'ffcc')).mean:.2f}°.*yes", lines[3]
    )
    assert lines[-1].startswith("default")

    estimates = results(run("estimate", folder, "--json", "-m", "mine.npz"))
    np.testing.assert_allclose(
        [e["illuminant"] for e in estimates], score(data, fastcc.train(data, "ffcc")).illuminants, 1e-5
    )


def test_training_images_are_never_called_held_out(run, folder, tmp_path):
    run("train", folder, "-o", "mine.npz", "--no-validate", *QUICK)
    shutil.copytree(folder, tmp_path / "renamed")
    labels = tmp_path / "renamed/labels.csv"
    labels.write_text("\n".join(labels.read_text().splitlines()[:4]))
    own, bundled = results(run("evaluate", "renamed", "-m", "mine.npz", "-m", "default", "--json"))
    assert (own["held_out"], own["seen"], bundled["held_out"]) == (False, ["set"], True)


def test_bundled_models_have_seen_both_editions_of_gehler(run, shared):
    lines = run(
        "evaluate", shared / "data/gehler-48x32", "-m", "ffcc", "-m", "gray-world"
    ).stdout.splitlines()
    assert lines[2].endswith("NO: trained on gehler")
    assert lines[3].endswith("yes")


def test_adapting_a_model_that_saw_the_images_is_not_held_out(run, shared, tmp_path):
    header, *rows = (shared / "data/nus/labels.csv").read_text().splitlines()
    (tmp_path / "labels.csv").write_text(
        "\n".join([header, *(f"{shared}/data/nus/{row}" for row in rows[:9])])
    )
    (result,) = results(run("evaluate", ".", "--cross-validate", "default", "--json"))
    assert result["seen"] == ["nus"]


def test_the_report_is_self_contained_and_keeps_names_as_text(run, folder, tmp_path):
    options = ("-m", "gray-world", "--leave-camera-out", "ffcc", "--report", "r.html", "--json")
    _, left_out = results(run("evaluate", folder, *options))
    data = fastcc.load_dataset(folder)
    assert left_out["held_out"]
    assert left_out["mean"] == pytest.approx(statistics(cross_validate(data, "ffcc", data.cameras)).mean)
    page = (tmp_path / "r.html").read_text()
    assert "&lt;img src=x&gt;" in page
    assert "<img src=x>" not in page
    assert "<b>0<" not in page
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * (1 + 2 * 13)


def test_maps_are_scored_at_every_pixel(run, tmp_path):
    lights = np.repeat([[[200, 200, 80], [80, 200, 200]]], 64, axis=1).repeat(96, axis=0).astype(np.uint8)
    save_png(tmp_path / "map.png", lights)
    save_png(tmp_path / "a.png", (sensor_counts(light=np.ones(3)) * (lights / 200)).astype(np.uint16))
    (tmp_path / "labels.csv").write_text("file,map\na.png,map.png")
    (result,) = results(run("evaluate", ".", "-m", "gray-world", "--json"))
    found = fastcc.estimate_map(fastcc.read("a.png", encoding="camera"), "gray-world").illuminant
    assert result["mean"] == pytest.approx(angular_error(found, lights).mean(), abs=0.01)
    data = fastcc.load_dataset(".")
    assert result["mean"] == statistics(score(data, "gray-world")).mean
    assert score(data, "gray-world", local=False).errors[0] > result["mean"] + 3


def test_slips_are_caught_before_training(run, folder):
    assert ".npz" in run("train", folder, "-o", folder / "labels.csv", status=2).stderr
    assert "cannot write" in run("train", folder, "-o", "missing/a.npz", status=2).stderr
    assert "no setting" in run("train", folder, "-o", "a.npz", "--set", "typo=1", *QUICK, status=1).stderr
