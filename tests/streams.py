"""Simulated video: a window that pans over a still picture, with sensor noise."""

import functools

import numpy as np

from tests.buffers import srgb8

WARMER = np.array([1.45, 1.0, 0.6])


@functools.cache
def _noise():
    return np.random.default_rng(0).standard_normal(1 << 21, np.float32)


def expose(linear, rng):
    """Shot and read noise of a small sensor that fills at 2,500 electrons, clipped to 0..1."""
    start = rng.integers(len(_noise()) - linear.size)
    noise = _noise()[start : start + linear.size].reshape(linear.shape)
    return np.clip(linear + noise * np.sqrt(linear / 2500 + 1e-6), 0, 1)


def pan(picture, frames, speed=1.0):
    """Views of two thirds of each side, sweeping to and fro at `speed` pixels a frame."""
    height, width = (side // 6 * 4 for side in picture.shape[:2])
    room = np.subtract(picture.shape[:2], (height, width))
    for index in range(frames):
        top, left = np.abs((index * speed * np.array([0.3, 1]) + room / 2) % (2 * room) - room).astype(int)
        yield picture[top : top + height, left : left + width]


def with_red_object(view, progress):
    """A shaded red object over a quarter of the view, `progress` of the way across."""
    height, width = view.shape[:2]
    left = round(progress * width * 2 / 3)
    out = view.copy()
    patch = out[height // 8 : -(height // 8), left : left + width // 3]
    patch[:] = np.linspace(0.5, 1, len(patch))[:, None, None] * np.array([0.6, 0.12, 0.07])
    return out


class Isp:
    """A camera's processing: gains that take effect some frames late, a colour matrix, then a tone curve."""

    def __init__(self, matrix=None, delay=3, gains=(1.0, 1.0, 1.0), tone_curve=None):
        self.matrix = np.eye(3) if matrix is None else np.asarray(matrix)
        self.tone_curve = tone_curve
        self.queue = [np.array(gains)] * delay

    def process(self, raw):
        """An 8-bit picture, and the gains that are in it."""
        gains = self.queue[0]
        rendered = np.clip(np.minimum(raw * gains, 1) @ self.matrix.T, 0, 1)
        if self.tone_curve is None:
            return srgb8(rendered), gains
        return np.rint(255 * np.interp(rendered, *self.tone_curve)).astype(np.uint8), gains

    def request(self, gains):
        self.queue = [*self.queue[1:], gains]
