"""Estimating and correcting YUV in its own layout, beside OpenCV's round trip through BGR."""

import functools

import cv2
import pytest

import fastcc
from bench.yuv_accuracy import cast_frames, with_shoulder
from tests import buffers

TO_BGR = {"NV12": cv2.COLOR_YUV2BGR_NV12, "YUV420": cv2.COLOR_YUV2BGR_I420, "YUYV": cv2.COLOR_YUV2BGR_YUY2}


@functools.cache
def footage(folder, layout):
    return buffers.yuv(next(cast_frames(folder / "formats" / "video" / "bottle.mp4")), layout)


def round_trip(data, layout):
    """OpenCV cannot write NV12, so the peer stops at I420, in its favour."""
    balancer = cv2.xphoto.createGrayworldWB()
    data = data.reshape(len(data), -1, 2) if layout == "YUYV" else data
    back = cv2.COLOR_BGR2YUV_YUY2 if layout == "YUYV" else cv2.COLOR_BGR2YUV_I420
    return lambda: cv2.cvtColor(balancer.balanceWhite(cv2.cvtColor(data, TO_BGR[layout])), back)


@pytest.mark.parametrize(
    ("layout", "estimate", "shoulder", "target"),
    [
        *((layout, fastcc.estimate, 0.7, 2 if layout == "YUYV" else 3) for layout in TO_BGR),
        ("NV12", fastcc.estimate, 0.0, 3),
        ("NV12", fastcc.estimate_map, 0.7, None),
    ],
)
def test_yuv_1080p(race, shared, layout, estimate, shoulder, target):
    data = footage(shared, layout)

    def correct():
        frame = fastcc.Frame(data, layout)
        return fastcc.balance(frame, with_shoulder(estimate(frame), shoulder))

    assert (correct() != data).mean() > 0.3
    race(correct, round_trip(data, layout), "convert, GrayworldWB, convert", target)
