import csv
import json
import re
import subprocess
import sys

import numpy as np
import pytest

import fastcc
from fastcc.models import BUNDLED
from tests.io.samples import XYZ_TO_CAMERA, photograph, save_dng, save_jpeg, save_png, sensor_counts
from tests.scenes import scene


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def folder(tmp_path):
    save_jpeg(tmp_path / "in/a.jpg", photograph(height=600, width=800))
    save_png(
        tmp_path / "in/b.png",
        np.dstack([sensor_counts(), np.arange(96 * 128, dtype=np.uint16).reshape(96, 128)]),
    )
    save_dng(tmp_path / "in/c.dng", scene())
    return tmp_path / "in"


@pytest.mark.parametrize("model", BUNDLED)
def test_python_and_the_command_line_agree(run, folder, model):
    found = records(run("estimate", folder, "--json", "--model", model))
    assert len(found) == 3
    for record in found:
        light = fastcc.estimate(fastcc.read(record["file"]), model)
        assert (record["illuminant"], record["gains"]) == (light.illuminant.tolist(), light.gains.tolist())


def test_levels_encoding_and_camera_are_passed_on(run, tmp_path):
    pixels = sensor_counts() + 200
    save_png(tmp_path / "a.png", pixels)
    matrix = ",".join(map(str, XYZ_TO_CAMERA.flat))
    options = ("--encoding", "camera", "--black", 200, "--white", 3000, "--matrix", matrix)
    (record,) = records(run("estimate", "a.png", "--json", *options))
    light = fastcc.estimate(
        fastcc.Frame(pixels, "rgb", "camera", 200, 3000, camera=fastcc.Camera(XYZ_TO_CAMERA))
    )
    assert (record["gains"], record["cct"]) == (light.gains.tolist(), light.cct)


@pytest.mark.parametrize("local", [False, True])
def test_balance_writes_what_python_computes(run, folder, local):
    run("balance", folder, "-o", "out", *["--local"] * local)
    for source, target, tolerance in [("a.jpg", "a.jpg", 1.5), ("b.png", "b.png", 0), ("c.dng", "c.tif", 0)]:
        photo = fastcc.read(folder / source)
        expected = photo.balanced(fastcc.estimate_map(photo) if local else None).data
        written = fastcc.read(f"out/{target}").data
        assert written.dtype == expected.dtype
        assert np.abs(written - expected.astype(int)).mean() <= tolerance
    np.testing.assert_array_equal(
        fastcc.read("out/b.png").data[..., 3], fastcc.read(folder / "b.png").data[..., 3]
    )


def test_a_local_estimate_shows_its_map(run, tmp_path):
    save_png(
        tmp_path / "a.png",
        np.hstack([sensor_counts(light=light) for light in ((0.9, 1, 0.3), (0.4, 1, 0.8))]),
    )
    (record,) = records(run("estimate", "a.png", "--local", "--json", "-m", "gray-world"))
    assert record["spread"] > 3
    assert record["map"][4][0][0] > record["map"][4][7][0] + 0.15


def test_bad_files_are_named_and_the_rest_go_on(run, folder, tmp_path):
    (folder / "a2.jpg").write_bytes((folder / "a.jpg").read_bytes()[:2000])
    (folder / "phone.heic").write_text("not readable")
    (folder / "notes.txt").write_text("not a picture")
    (tmp_path / "empty").mkdir()
    for command in (["estimate"], ["balance", "-o", "out"]):
        lines = run(*command, "in", "missing.jpg", "empty", status=1).stderr.splitlines()
        causes = [
            "a2.jpg: it is truncated",
            "phone.heic: it is not a",
            "missing.jpg: No such",
            "empty: it holds no",
            "Skipped: 1 .txt",
            "4 of 7",
        ]
        assert all(cause in line for cause, line in zip(causes, lines, strict=True))
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.jpg", "b.png", "c.tif"]


def test_file_names_stay_text(run, tmp_path):
    names = ["=1+1.jpg", 'a,"b".jpg', "@x.jpg", "é\x1b[2J.jpg", "\udcff.jpg"]
    for name in names:
        save_jpeg(tmp_path / name)
    rows = list(csv.DictReader(run("estimate", *names, "--csv").stdout.splitlines()))
    assert [row["file"] for row in rows] == [
        "./=1+1.jpg",
        'a,"b".jpg',
        "./@x.jpg",
        r"é\x1b[2J.jpg",
        r"\udcff.jpg",
    ]
    assert [record["file"] for record in records(run("estimate", *names, "--json"))] == names
    assert r"é\x1b[2J.jpg" in run("estimate", *names).stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "one.jpg"], "name a folder"),
        (["-o", "out", "--model", "nonesuch"], "no model file"),
        (["-o", "out", "--local", "--smooth", 3], "choose one"),
        (["-o", "out", "--light", "1,0,1"], "positive"),
    ],
)
def test_bad_options_stop_before_any_work(run, folder, tmp_path, options, cause):
    assert cause in run("balance", folder, *options, status=1).stderr
    assert list(tmp_path.iterdir()) == [folder]


def test_a_dask_cluster_gives_the_same_files(run, folder, tmp_path):
    distributed = pytest.importorskip("distributed")
    # Even with no dashboard, the scheduler opens a status port.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs=scheduler,
    ) as cluster:
        run("balance", "in", "-o", "remote", "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks == 3
    run("balance", "in", "-o", "local", "--jobs", 1)
    for name in ("a.jpg", "b.png", "c.tif"):
        np.testing.assert_array_equal(fastcc.read(f"remote/{name}").data, fastcc.read(f"local/{name}").data)


@pytest.mark.parametrize("command", [[], ["balance"], ["evaluate"]])
def test_help_imports_nothing_heavy(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "fastcc", *command, "--help"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "Usage: fastcc" in result.stdout
    assert not re.search("numba|scipy|numpy", result.stderr)


def test_demo_improves_both_scenes(run):
    errors = re.findall(r"([\d.]+)° error before, ([\d.]+)° after", run("demo").stdout)
    assert len(errors) == 2
    assert all(float(after) < 0.7 * float(before) for before, after in errors)
    assert fastcc.read("fastcc-demo.png").width > 1000
