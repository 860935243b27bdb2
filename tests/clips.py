"""Clips made and examined by the ffmpeg programs, which share no code with the FFmpeg inside PyAV's wheel."""

import json
import subprocess

import numpy as np

from tests.buffers import srgb8
from tests.scenes import scene
from tests.streams import pan

WARM, COOL = np.array([1, 0.7, 0.4]), np.array([0.5, 0.7, 1])
HEIGHT, WIDTH = 96, 128


def ffmpeg(*arguments, data=None):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=data or b"", stdout=subprocess.PIPE, check=True).stdout


def probe(path, *sections):
    shown = [f"-show_{name}" for name in sections]
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_data_hash", "md5", *shown, str(path)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def shot(light=WARM, frames=12, seed=0):
    """A simulated slow pan, as 8-bit sRGB (frames, HEIGHT, WIDTH, 3)."""
    return np.array([srgb8(0.8 * view) for view in pan(scene(144, 192, light, seed), frames, 0.5)])


def film(path, pictures, options="-pix_fmt yuv420p -crf 12 -preset veryfast", inputs=()):
    size = f"{pictures.shape[2]}x{pictures.shape[1]}"
    source = ("-f", "rawvideo", "-pix_fmt", "rgb24", "-s", size, "-r", 25, "-i", "-")
    ffmpeg(*source, *inputs, *options.split(), path, data=pictures.tobytes())
    return path


def decoded(path, height=HEIGHT, width=WIDTH):
    """Every frame as RGB, read by the file's tags and turned upright."""
    exact = ("-sws_flags", "accurate_rnd+full_chroma_int", "-vsync", "passthrough")
    data = ffmpeg("-i", path, "-map", "0:v:0", *exact, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    return np.frombuffer(data, np.uint8).reshape(-1, height, width, 3)


def difference(first, second):
    """The worst frame's mean difference, in 8-bit levels."""
    assert np.shape(first) == np.shape(second)
    return np.abs(np.subtract(first, second, dtype=float)).mean(axis=(1, 2, 3)).max()
