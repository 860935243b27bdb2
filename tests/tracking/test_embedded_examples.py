"""The examples of docs/embedded.md, run against simulated `picamera2` and `cv2` modules."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import fastcc
from fastcc.colour.spaces import angular_error
from tests import buffers
from tests.scenes import LIGHT, scene
from tests.streams import Isp, expose

PAGE = Path(__file__).resolve().parents[2] / "docs" / "embedded.md"
PROCESSED, RAW, WEBCAM, *_ = re.findall(
    r"^```py\n(.*?)^```", PAGE.read_text("utf-8"), re.MULTILINE | re.DOTALL
)
VIEW = scene(240, 320) / 2
MATRIX = np.array([[1.6, -0.45, -0.15], [-0.3, 1.65, -0.35], [0.0, -0.5, 1.5]])
TUNING = {
    "rpi.awb": {"ct_curve": [2800, 0.82, 0.38, 4000, 0.62, 0.56, 5500, 0.5, 0.7, 7500, 0.43, 0.79]},
    "rpi.ccm": {"ccms": [{"ct": 5000, "ccm": MATRIX.ravel().tolist()}]},
}


class Pi4Camera:
    raw_format, raw_shift = "SBGGR10", 0

    def __init__(self):
        self.isp, self.rng = Isp(MATRIX, gains=(1.4, 1, 2.2)), np.random.default_rng(0)
        self.running = False

    @staticmethod
    def load_tuning_file(name):
        return TUNING

    def create_preview_configuration(self, controls=None, **streams):
        return streams

    def configure(self, streams):
        assert not self.running
        self.streams = streams

    def camera_configuration(self):
        return {"raw": {"format": self.raw_format, "size": (320, 240), "stride": 704}}

    def start(self):
        self.running = True

    def stop(self):
        self.running = False

    def set_controls(self, controls):
        red, blue = controls["ColourGains"]
        self.isp.request(np.array([red, 1, blue]))

    def capture_arrays(self, names):
        assert self.running and set(names) <= set(self.streams)
        exposed = expose(VIEW, self.rng)
        if names == ["raw"]:
            counts = buffers.bayer(exposed, "SBGGR10", black=64) << self.raw_shift
            return [buffers.pad(counts, 704)], {"SensorBlackLevels": (4096,) * 4}
        picture, gains = self.isp.process(exposed)
        return [buffers.yuv(picture, "YUV420", full_range=True, padding=64)], {
            "ColourGains": tuple(gains[::2])
        }


class Pi5Camera(Pi4Camera):
    raw_format, raw_shift = "SBGGR16", 6


@pytest.mark.parametrize("board", [Pi4Camera, Pi5Camera])
def test_the_picamera2_loops_find_the_light(monkeypatch, board):
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=board))
    names = {}
    exec(PROCESSED, names)
    expected = fastcc.estimate(fastcc.Frame(expose(VIEW, np.random.default_rng(1)), camera=names["camera"]))
    assert angular_error(1 / names["picam2"].isp.queue[0], expected.illuminant) < 2
    exec(RAW, names)
    assert angular_error(names["light"].illuminant, expected.illuminant) < 2
    assert names["light"].cct == pytest.approx(5500, rel=0.2)


def test_the_opencv_loop_shows_balanced_frames(monkeypatch):
    rng, shown = np.random.default_rng(0), []
    cast = VIEW / LIGHT * (0.8, 0.5, 0.22)
    pictures = [buffers.srgb8(expose(cast, rng)) for _ in range(10)]
    takes = (picture[..., ::-1].copy() for picture in pictures)
    capture = SimpleNamespace(set=lambda *_: True, read=lambda: ((bgr := next(takes, None)) is not None, bgr))
    cv2 = SimpleNamespace(
        VideoCapture=lambda _: capture,
        CAP_PROP_AUTO_WB=44,
        imshow=lambda _, bgr: shown.append(bgr),
        waitKey=abs,
    )
    monkeypatch.setitem(sys.modules, "cv2", cv2)
    exec(WEBCAM, {})
    assert len(shown) == 10
    found, wanted, before = (
        rgb.mean(axis=(0, 1)) for rgb in (shown[-1][..., ::-1], fastcc.balance(pictures[-1]), pictures[-1])
    )
    assert angular_error(found, wanted) < 1 and angular_error(found, before) > 3
