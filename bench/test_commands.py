"""The other commands, as whole processes beside the start of Numba, and training beside OpenCV's calls."""

import shutil

import numpy as np
import pytest

import fastcc
from bench.inputs import learned_features
from bench.test_files import python
from fastcc.training import METHODS

COMMANDS = {
    "help": "--help",
    "demo": "demo -o {out}/demo.png",
    "warmup": "warmup --model default --layout NV12",
    "evaluate": "evaluate {data}",
    "evaluate-report": "evaluate {data} --report {out}/report.html",
    "train-ffcc": "train {data} -o {out}/model.npz --method ffcc --no-validate",
}


@pytest.mark.parametrize("command", COMMANDS)
def test_command(race, shared, tmp_path, command):
    out = tmp_path / "out"
    words = [word.format(out=out, data=shared / "data" / "gehler") for word in COMMANDS[command].split()]

    def ours():
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        python("-m", "fastcc", *words)

    race(ours, lambda: python("-c", "import numba"), "import numba")


@pytest.mark.parametrize(
    "method", [method for method in METHODS if method not in ("cnn-sp", "cnn-ms", "cnn-mssp")]
)
def test_training_on_50_frames(race, shared, method):
    data = fastcc.load_dataset(shared / "data" / "gehler").subset(np.arange(100, 150))
    peer = learned_features((data.images[0].data >> 8).astype(np.uint8), 3000)
    race(lambda: fastcc.train(data, method), peer, "3,000 extractSimpleFeatures")
