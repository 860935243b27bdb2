"""The manual's ffmpeg pipe and GStreamer appsink, run against those programs; its simulated ROS 2 node."""

import array
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import fastcc
from tests import buffers
from tests.clips import HEIGHT, WIDTH, decoded, difference, film, probe, shot
from tests.conftest import missing

DOCS = Path(__file__).resolve().parents[2] / "docs"
SHOT = shot(frames=6)
# Where Debian keeps GStreamer's bindings, which are not on PyPI as wheels.
SYSTEM_PACKAGES = Path("/usr/lib/python3/dist-packages")


def example(page, word):
    blocks = re.findall(r"^```\w+\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)
    (found,) = (block for block in blocks if word in block)
    # A network sees too much in these random patches to say the same of RGB and of YUV.
    return re.sub(r"Tracker\((.*)\)", r"Tracker(\1, model='gray-world')", found)


def assert_balanced(found, pictures):
    """By mean colour less gray: both programs round downwards, and subsampling blurs these small patches."""
    tracker = fastcc.Tracker(model="gray-world")
    wanted = [fastcc.balance(picture, tracker.update(picture)) for picture in pictures]
    found, wanted, before = (np.mean(each, axis=(1, 2), keepdims=True) for each in (found, wanted, pictures))
    found, wanted, before = (each - each.mean(axis=3, keepdims=True) for each in (found, wanted, before))
    assert difference(found, wanted) < 0.1 * difference(before, wanted)


@pytest.mark.usefixtures("ffmpeg_program")
def test_the_ffmpeg_pipe(tmp_path):
    film(tmp_path / "clip.mp4", SHOT, "-pix_fmt yuv420p -crf 8", ("-f", "lavfi", "-i", "sine=d=0.24"))
    (tmp_path / "balance_pipe.py").write_text(example("video.md", "sys.stdin"))
    command = example("video.md", "rawvideo").replace("1280", str(WIDTH)).replace("720", str(HEIGHT))
    command = command.replace("python", f'"{sys.executable}"').replace("30", "25")
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    run = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": path}, "stdin": subprocess.DEVNULL}
    subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True, **run)
    assert [s["codec_type"] for s in probe(tmp_path / "fixed.mp4", "streams")["streams"]] == [
        "video",
        "audio",
    ]
    found = decoded(tmp_path / "fixed.mp4")
    assert_balanced(found, SHOT)


def test_the_gstreamer_appsink(tmp_path):
    if not (SYSTEM_PACKAGES / "gi").is_dir():
        missing("needs python3-gi and GStreamer")
    if not list(SYSTEM_PACKAGES.glob(f"gi/_gi.{sys.implementation.cache_tag}-*")):
        pytest.skip("the system's GStreamer bindings are for another Python")
    # At this width GStreamer pads the chroma rows.
    pictures = np.ascontiguousarray(SHOT[:, :, :108])
    pictures.tofile(tmp_path / "camera.rgb")
    camera = f"filesrc location={tmp_path}/camera.rgb ! rawvideoparse format=rgb width=108 height={HEIGHT}"
    cases = {"I420": "bt709", "NV12": "bt601", "YUY2": "1:4:0:0"}
    script = f"import sys; sys.path.append({str(SYSTEM_PACKAGES)!r})\n"
    for layout, colours in cases.items():
        # GStreamer itself turns the corrected frame back into RGB.
        back = (
            "    made = Gst.Sample.new(Gst.Buffer.new_wrapped(bytes(corrected)), sample.get_caps())\n"
            "    rgb = Gst.Caps.from_string('video/x-raw,format=RGB')\n"
            "    made = GstVideo.video_convert_sample(made, rgb, 60 * Gst.SECOND).get_buffer()\n"
            "    sys.stdout.buffer.write(made.extract_dup(0, made.get_size()))\n"
        )
        script += (
            example("embedded.md", "appsink name")
            .replace("v4l2src", camera)
            .replace("{NV12,I420,YUY2}", f"{layout},colorimetry={colours}")
            .replace("\npipeline.set_state(Gst.State.NULL)", f"{back}pipeline.set_state(Gst.State.NULL)")
        )
    data = subprocess.check_output([sys.executable, "-c", script], timeout=300)
    for found in np.frombuffer(data, np.uint8).reshape(len(cases), *pictures.shape):
        assert_balanced(found, pictures)


@pytest.mark.parametrize("encoding", ["rgb8", "bayer_rggb16", "yuv422_yuy2"])
def test_the_ros_node(monkeypatch, encoding):
    rows, layout = {
        "rgb8": (SHOT[0], "rgb"),
        "bayer_rggb16": (buffers.bayer((SHOT[0] / 255) ** 2.2, "SRGGB16"), "SRGGB16"),
        "yuv422_yuy2": (buffers.yuv(SHOT[0], "YUYV"), "YUYV"),
    }[encoding]
    padded = buffers.pad(rows.reshape(HEIGHT, -1), rows[0].nbytes + 12)
    data = array.array("B", padded.tobytes())
    message = SimpleNamespace(data=data, encoding=encoding, width=WIDTH, height=HEIGHT, step=padded.shape[1])
    published, callbacks = [], []
    node = SimpleNamespace(
        create_publisher=lambda kind, topic, qos: SimpleNamespace(publish=published.append),
        create_subscription=lambda kind, topic, callback, qos: callbacks.append(callback),
    )
    modules = {
        "rclpy": SimpleNamespace(init=list, create_node=lambda _: node, spin=lambda _: callbacks[0](message)),
        "rclpy.qos": SimpleNamespace(qos_profile_sensor_data=None),
        "sensor_msgs.msg": SimpleNamespace(Image=None),
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    exec(example("embedded.md", "rclpy"), {})
    found = np.reshape(published[0].data, padded.shape)[:, :-12]
    assert (
        found.tobytes()
        == fastcc.balance(fastcc.Frame(rows, layout), model="gray-world").tobytes()
        != rows.tobytes()
    )
