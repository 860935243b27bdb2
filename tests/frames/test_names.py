"""The table of layouts against what ffmpeg and GStreamer really write, and against V4L2's own header."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from fastcc import FastccError, Frame
from fastcc.frames.layouts import BayerPixels, RgbPixels
from fastcc.frames.names import find_layout, table
from tests import buffers
from tests.conftest import missing

HEADER = Path("/usr/include/linux/videodev2.h")


def program(name):
    return shutil.which(name) or missing(f"needs {name}")


def names(vocabulary, mosaics=False):
    rows = (own for layout, own in table() if (layout.family is BayerPixels) == mosaics)
    return [name for own in rows for name in own[vocabulary]]


def ramps(height, width):
    """RGBA whose channels all differ, and which is smooth enough to share its chroma."""
    y, x = np.mgrid[:height, :width] / np.reshape((height, width), (2, 1, 1))
    return np.dstack([150 + 80 * x, 140 - 30 * y - 40 * x, 30 + 25 * y, 200 + 0 * x]).astype(np.uint8)


def check(path, name, picture):
    height, width, _ = picture.shape
    frame = Frame(path.read_bytes(), name, width=width, height=height)
    if isinstance(frame.pixels, RgbPixels):
        scale, alpha = np.iinfo(frame.data.dtype).max / 255, frame.pixels.alpha
        found = frame.pixels.rgb[..., :3] / scale
        assert (alpha is not None) == ("a" in name.lower()), name
        assert alpha is None or np.abs(alpha / scale - 200).max() < 1, name
    else:
        found = buffers.decoded(frame)
    assert np.abs(found - picture[..., :3]).mean() < 1.5, name


@pytest.mark.parametrize(("height", "width"), [(36, 64), (35, 61)])
def test_ffmpegs_real_output(tmp_path, height, width):
    picture = ramps(height, width)
    source = ["-f", "rawvideo", "-pix_fmt", "rgba", "-s", f"{width}x{height}", "-i", "-"]
    listing = subprocess.run([program("ffmpeg"), "-pix_fmts"], capture_output=True, text=True).stdout
    # ffmpeg 5 knows nv16 but cannot convert to it.
    written = [name for name in names("ffmpeg") if name != "nv16" or "IO... nv16" in listing]
    outputs = [word for name in written for word in ("-f", "rawvideo", "-pix_fmt", name, name)]
    command = [program("ffmpeg"), "-v", "error", *source, *outputs]
    subprocess.run(command, input=picture.tobytes(), cwd=tmp_path, check=True)
    for name in written:
        check(tmp_path / name, name, picture)


@pytest.mark.parametrize("order", buffers.ORDERS)
def test_ffmpeg_reads_a_mosaic_as_its_name_says(order):
    for name in (name for name in names("ffmpeg", mosaics=True) if order.lower() in name):
        frame = Frame(bytearray(64 * (1 + ("16" in name))), name, width=8, height=8)
        colour = np.array([200, 120, 120, 40]) << frame.pixels.layout.bits - 8
        frame.pixels.values[:] = np.tile(colour[np.array(frame.pixels.roles)], (4, 4))
        source = ["-f", "rawvideo", "-pix_fmt", name, "-s", "8x8", "-i", "-"]
        command = [program("ffmpeg"), "-v", "error", *source, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
        rgb = subprocess.run(command, input=frame.data.tobytes(), capture_output=True, check=True).stdout
        assert rgb == bytes([200, 120, 40]) * 64, name


@pytest.mark.parametrize(("height", "width"), [(36, 540), (36, 300), (35, 302)])
def test_gstreamers_real_output(tmp_path, height, width):
    picture = ramps(height, width)
    picture.tofile(tmp_path / "source")
    pipeline = f"filesrc location=source ! rawvideoparse format=rgba {width=} {height=} ! tee name=t"
    for name in names("GStreamer"):
        colours = "" if find_layout(name).family is RgbPixels else ",colorimetry=bt601"
        pipeline += (
            f" t. ! queue ! videoconvert ! video/x-raw,format={name}{colours} ! filesink location={name}"
        )
    command = [program("gst-launch-1.0"), "-q", *pipeline.split()]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=120)
    for name in names("GStreamer"):
        check(tmp_path / name, name, picture)


def test_v4l2s_header():
    if not HEADER.exists():
        missing("needs the Linux headers")
    lines = re.findall(r"#define V4L2_PIX_FMT_(\w+) +v4l2_fourcc\(([^)]*)\)(.*)", HEADER.read_text())
    defined = {name: (re.sub("[', ]", "", code), comment) for name, code, comment in lines}
    codes = {code: name for name, (code, _) in defined.items()}
    for name in names("V4L2") + names("V4L2", mosaics=True):
        full = name if name in defined else codes[name]
        layout = find_layout(name)
        assert find_layout(f"V4L2_PIX_FMT_{full}") == layout
        if layout.family is RgbPixels:
            assert f" {layout.order}-8" in defined[full][1], name


def test_no_name_has_two_meanings():
    for layout, own in table():
        assert find_layout(layout.name).order == layout.order
        assert all(find_layout(name) == layout for spellings in own.values() for name in spellings)


def test_letter_case_matters_only_where_tools_disagree():
    assert find_layout("Yuv420P") == find_layout("i420") == find_layout("YUV420")
    assert (find_layout("yuv422").order, find_layout("YUV422").order) == ("UYVY", "Y U V")
    with pytest.raises(FastccError, match="letter case"):
        find_layout("Yuv422")


def test_the_manual_lists_every_name():
    page = (Path(__file__).parents[2] / "docs" / "buffers.md").read_text("utf-8")
    rows = re.findall(r"^\| [^|]+((?:\|[^|\n]*){6})\|$", page, re.MULTILINE)[1:]
    listed = {name for row in rows for name in re.findall(r"`(\w+)`", row)}
    shown = [own for layout, own in table() if layout.order not in ("GRBG", "GBRG", "BGGR")]
    assert listed == {name for own in shown for spellings in own.values() for name in spellings}
