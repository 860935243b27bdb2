"""Simulated time-lapses from a camera whose own white balance flickers."""

import numpy as np

import fastcc
from fastcc.colour.spaces import SRGB_CURVE, angular_error
from fastcc.io.batch.listing import natural_order
from tests.io.samples import save_jpeg

# The share of the width that the camera may move through.
MARGIN = 0.25


def save_lapse(folder, linear, frames, degrees=5, seed=0, shake=0, pan=0, warming=0.0):
    """`linear` is a balanced scene. A red object crosses its lowest quarter.

    `degrees` is the flicker before the tone curve, which about halves it. `warming` is in log-chroma.
    """
    rng = np.random.default_rng(seed)
    errors = rng.normal(0, 1, (frames, 3))
    errors -= errors.mean(axis=0)
    errors *= degrees / angular_error(np.exp(errors * 0.01), np.ones(3)).mean() * 0.01
    linear = linear / np.percentile(linear, 97)
    height, width = len(linear) - 2 * shake, int(linear.shape[1] * (1 - MARGIN))
    for index, error in enumerate(errors):
        top, left = rng.integers(0, 2 * shake + 1, 2)
        view = linear[top:, left + pan * index :][:height, :width].copy()
        view[-height // 4 :, index * width // frames :][:, : width // 3] = (0.6, 0.1, 0.1)
        view *= np.exp(error + warming * index / frames * np.array([1, 0, -1]))
        view = (view + rng.normal(0, 0.002, view.shape)).clip(0, 1)
        toned = (view / (0.3 + 0.7 * view)) ** 1.2
        save_jpeg(folder / f"frame{index}.jpg", np.rint(255 * SRGB_CURVE.encode(toned)).astype(np.uint8))


def colours_of(folder):
    """Each frame's mean linear colour, above the passing object."""
    frames = (fastcc.read(path).data for path in sorted(folder.iterdir(), key=natural_order))
    return np.array(
        [SRGB_CURVE.decode(data[: len(data) * 2 // 3] / 255).mean(axis=(0, 1)) for data in frames]
    )


def flicker_of(folder, steady):
    """The mean angle of the frames from their own mean colour, once the scene's own changes are taken out."""
    colours = colours_of(folder) / colours_of(steady)
    return angular_error(colours / colours.mean(axis=0), np.ones(3)).mean()
