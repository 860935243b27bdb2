"""What the commands say about a folder, and what they leave alone."""

import csv
import inspect
import json
import os
import subprocess
import sys
import threading
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import fastcc
from fastcc.cli import options
from fastcc.cli.photos import balance
from fastcc.io.batch import start_balancing
from fastcc.io.batch.options import LightOptions
from tests.io.batch.trees import rate, tree
from tests.io.samples import photograph, save_jpeg, save_png, sensor_counts


@pytest.fixture
def shoot(tmp_path):
    for name, blue in [("mild", 0.8), ("strong", 0.3), ("middling", 0.5), ("slight", 0.9)]:
        save_jpeg(tmp_path / f"shoot/{name}.jpg", photograph(light=(1, 1, blue)))
    return tmp_path / "shoot"


def fastcc_process(*arguments, **keywords):
    home = {**os.environ, "PYTHONPATH": str(Path(fastcc.__file__).parents[1])}
    command = [sys.executable, "-X", "importtime", "-m", "fastcc", *map(str, arguments)]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, env=home, **keywords)


def test_the_summary_names_what_to_look_at_and_counts_the_rest(run, shoot):
    save_png(shoot / "tiny.png", np.full((2, 2, 3), (120, 119, 118), np.uint8))
    save_png(shoot / "black.png", photograph() * 0)
    save_png(shoot / "gray.png", photograph()[..., 0].copy())
    save_jpeg(shoot / "@eaDir/thumb.jpg")
    for name in ("a.xmp", "b.xmp", "c.GPR"):
        (shoot / name).write_text("text")
    result = run("balance", "shoot", "-o", "out", "-r", "-m", "gray-world")
    counts, changed, uncertain, blank = result.stdout.replace(os.sep, "/").splitlines()
    assert counts == "6 corrected, 1 copied: out"
    assert changed.startswith("Changed most: shoot/strong.jpg (") and "middling" in changed
    assert uncertain.startswith("Least certain: shoot/tiny.png (±")
    assert blank == "No light found: shoot/black.png"
    assert "Skipped: 2 .xmp, 1 system folder, 1 .gpr" in result.stderr

    rate("out/mild.jpg")
    save_jpeg(shoot / "strong.jpg", photograph(3))
    result = run("balance", "shoot", "-o", "out", "--strength", 0.7, "--exclude", "*.png", "--exclude", "sl*")
    assert result.stdout.startswith("2 corrected, 1 kept: out")
    assert "strong.jpg as strong-2.jpg" in result.stdout
    assert "mild.jpg has been edited" in result.stderr and "4 excluded" in result.stderr


def test_a_dry_run_lists_its_outputs(run, shoot):
    lines = run("balance", "shoot", "-o", "out", "--dry-run").stdout.replace(os.sep, "/").splitlines()
    assert lines[0] == "shoot/middling.jpg -> out/middling.jpg"
    assert lines[4] == "Dry run, nothing written. 4 corrected: out"
    assert not Path("out").exists()


def test_an_estimates_kelvin_and_tint_can_be_typed_back(run, shoot):
    command = ("estimate", shoot / "mild.jpg", "-m", "gray-world")
    (row,) = csv.DictReader(run(*command, "--csv").stdout.splitlines())
    typed = json.loads(run(*command, "--json", "--kelvin", row["cct"], "--tint", row["tint"]).stdout)
    assert typed["gains"][::2] == pytest.approx([float(row["gain_r"]), float(row["gain_b"])], rel=0.005)
    assert typed["tint"] == pytest.approx(float(row["tint"]), abs=1e-4)
    assert "tint" in run(*command).stdout
    assert "Duv" in run(*command, "--kelvin", 5000, "--tint", 12, status=1).stderr
    assert "needs kelvin" in run(*command, "--tint", 0.01, status=1).stderr


def test_each_option_is_a_keyword():
    keywords = {*inspect.signature(start_balancing).parameters, *(each.name for each in fields(LightOptions))}
    assert {each.name for each in balance.params} - keywords == {"jobs", "scheduler", "tuning", "matrix"}


def test_a_finished_folder_needs_no_numba(run, shoot):
    run("balance", shoot, "-o", "out")
    result = fastcc_process("balance", shoot, "-o", "out", stdout=subprocess.PIPE)
    assert "4 already done" in result.stdout
    assert "numba" not in result.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_gets_a_message(shoot):
    with Path("/dev/full").open("w") as full:
        result = fastcc_process("estimate", shoot, "--csv", "-m", "gray-world", stdout=full)
    said = [line for line in result.stderr.splitlines() if not line.startswith("import time")]
    assert (result.returncode, said) == (1, ["Error: cannot write the output: No space left on device"])


def test_a_cluster_with_no_workers_gets_a_message(monkeypatch):
    distributed = pytest.importorskip("distributed")
    said, warned = [], threading.Event()
    monkeypatch.setattr(options, "warn", lambda message: (said.append(message), warned.set()))
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=scheduler
    )
    with cluster, options.chosen_executor(None, cluster.scheduler_address):
        assert warned.wait(60)
    assert "has no workers" in said[0]


def test_demo_train_and_evaluate_keep_existing_files(run, tmp_path, monkeypatch):
    monkeypatch.setattr("fastcc.cli.demo.run", lambda output: output.write_text("demo"))
    monkeypatch.setattr("fastcc.training.train", lambda *_: fastcc.load_model("ffcc"))
    save_png(tmp_path / "data/a.png", sensor_counts())
    (tmp_path / "data/labels.csv").write_text("file,r,g,b\na.png,0.5,1,0.7\n")
    for name in ("photo.png", "fastcc-demo.png", "model.npz", "page.html"):
        Path(name).write_text("mine")
    before = tree(".")
    commands = ["demo", "-o", "photo.png"], ["train", "data", "-o", "model.npz", "--method", "ffcc"]
    for command in (*commands, ["evaluate", "data", "--report", "page.html"]):
        assert "--overwrite" in run(*command, status=1).stderr
    run("demo")
    assert tree(".") == before | {"fastcc-demo-2.png": b"demo"}
    for command in commands:
        run(*command, "--overwrite")
    assert (Path("photo.png").read_text(), fastcc.load_model("model.npz").method) == ("demo", "ffcc")
