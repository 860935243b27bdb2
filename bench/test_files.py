"""Files and folders beside rawpy and OpenCV. Folder runs are whole processes, on all cores."""

import compileall
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rawpy

import fastcc
from tests.io.samples import X_TRANS, save_dng
from tests.scenes import scene

RAW_FILES = ("CRW_0304.CRW", "colorchart.dng", "canon_eos_6d.dng", "DC0012L.KDC", "P003911.KDC")
OPENCV = """
import pathlib, sys, cv2
model = cv2.xphoto.createLearningBasedWB()
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    image = cv2.imread(str(path))
    if len(sys.argv) == 2:
        print(model.extractSimpleFeatures(image))
    else:
        cv2.imwrite(f"{sys.argv[2]}/{path.name}", model.balanceWhite(image), [cv2.IMWRITE_JPEG_QUALITY, 95])
"""


@pytest.fixture(autouse=True, scope="module")
def bytecode():
    """An install has it, even where Python is told to write none."""
    compileall.compile_dir(Path(fastcc.__file__).parent, quiet=2)
    compileall.compile_dir(Path(fastcc.__file__).parent / "kernels", quiet=2)


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def jpeg_folder(shared, folder, count):
    """12 MP files of about 3 MB, tiled from a photograph so as to keep its detail."""
    folder.mkdir()
    tiled = np.tile(fastcc.read(shared / "formats/jpeg/Landscape_1.jpg").data, (3, 3, 1))
    fastcc.write(folder / "0.jpg", tiled[:3000, :4000], quality=92)
    data = (folder / "0.jpg").read_bytes()
    for index in range(1, count):
        # A comment makes each a file of its own.
        (folder / f"{index}.jpg").write_bytes(data[:20] + b"\xff\xfe\0\x08%06d" % index + data[20:])
    return folder


def race_raw(race, path):
    def peer():
        with rawpy.imread(str(path)) as raw:
            raw.postprocess(use_auto_wb=True)

    race(lambda: fastcc.estimate(fastcc.read(path)), peer, "rawpy postprocess", 2)


@pytest.mark.parametrize("name", RAW_FILES)
def test_light_from_raw(race, shared, name):
    race_raw(race, shared / "formats/raw" / name)


def test_light_from_simulated_x_trans(race, tmp_path):
    race_raw(race, save_dng(tmp_path / "a.dng", scene(1000, 1500), X_TRANS))


@pytest.mark.parametrize("count", [10, 40])
def test_folder_lights(race, shared, tmp_path, count):
    folder = jpeg_folder(shared, tmp_path / "in", count)
    race(
        lambda: python("-m", "fastcc", "estimate", folder),
        lambda: python("-c", OPENCV, folder),
        "OpenCV script",
        2,
    )


@pytest.mark.parametrize("count", [10, 40])
def test_folder_correction(race, shared, tmp_path, count):
    folder = jpeg_folder(shared, tmp_path / "in", count)

    def ours():
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        python("-m", "fastcc", "balance", folder, "-o", tmp_path / "out")

    race(ours, lambda: python("-c", OPENCV, folder, tmp_path), "OpenCV loop", 2)


def test_folder_rerun(race, shared, tmp_path):
    folder = jpeg_folder(shared, tmp_path / "in", 40)
    python("-m", "fastcc", "balance", folder, "-o", tmp_path / "finished")

    def first():
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        python("-m", "fastcc", "balance", folder, "-o", tmp_path / "out")

    race(
        lambda: python("-m", "fastcc", "balance", folder, "-o", tmp_path / "finished"), first, "first run", 4
    )
