"""The real test pictures in `data/finished`, and their scores. Tests and benchmarks share them."""

import csv
import functools
import warnings

import imageio.v3 as iio
import numpy as np

from fastcc.colour.spaces import SRGB_CURVE, XYZ_TO_SRGB
from tests.conftest import SHARED

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    import colour

FINISHED = SHARED / "data" / "finished"
_TO_XYZ = np.linalg.inv(XYZ_TO_SRGB)


@functools.cache
def picture(name):
    return iio.imread(FINISHED / name, mode="RGB")


def rows_of(table):
    with (FINISHED / table).open(newline="") as file:
        return list(csv.DictReader(file))


def lab(pixels):
    """Of 8-bit sRGB values."""
    return colour.XYZ_to_Lab(SRGB_CURVE.decode(np.asarray(pixels) / 255) @ _TO_XYZ.T)


def chroma(pixels):
    """Of the mean colour."""
    return float(np.hypot(*lab(pixels.reshape(-1, 3).mean(axis=0))[1:]))


def difference(first, second, step=6):
    """The mean CIEDE2000 on a grid of pixels, where `second` is not black."""
    first, second = first[::step, ::step], second[::step, ::step]
    lit = second.any(axis=2)
    return float(colour.delta_E(lab(first[lit]), lab(second[lit]), method="CIE 2000").mean())


def kept(*kinds):
    return [f"keep/{row['file']}" for row in rows_of("keep/index.csv") if not kinds or row["kind"] in kinds]


def boxes_of(folder):
    """Each picture's name, and the slices of its white or gray surfaces."""
    boxes = {}
    for row in rows_of(f"{folder}/boxes.csv"):
        x, y, width, height = (int(row[key]) for key in ("x", "y", "width", "height"))
        boxes.setdefault(f"{folder}/{row['file']}", []).append(np.s_[y : y + height, x : x + width])
    return boxes


def box_scores(image, boxes):
    """The boxes' mean chroma, and their mean distance in (a, b) from their own mean."""
    ab = lab([image[box].mean(axis=(0, 1)) for box in boxes])[:, 1:]
    return np.hypot(*ab.T).mean(), np.hypot(*(ab - ab.mean(axis=0)).T).mean()


def changes(correct):
    return np.array([difference(correct(picture(name)), picture(name)) for name in kept()])


def whites(correct, folder):
    """(pictures, 2): `box_scores` after correction."""
    return np.array([box_scores(correct(picture(name)), boxes) for name, boxes in boxes_of(folder).items()])


def pairs():
    return [
        (picture(f"pairs/{row['file']}"), picture(f"pairs/{row['truth']}"))
        for row in rows_of("pairs/index.csv")
    ]


@functools.cache
def presets():
    """Each ordinary picture under a tungsten, a fluorescent and a shade preset, beside itself."""
    maps, wrong = np.load(FINISHED / "presets.npy"), []
    for number, name in enumerate(kept("ordinary")):
        rgb = picture(name) / np.float32(255)
        terms = np.concatenate([rgb, rgb * rgb, rgb[..., [0, 0, 1]] * rgb[..., [1, 2, 2]]], axis=2)
        for preset in maps[number, [0, 1, 4]].astype(np.float32):
            wrong.append((np.rint(255 * np.clip(terms @ preset, 0, 1)).astype(np.uint8), picture(name)))
    return wrong


def distances(correct, examples):
    return np.array([difference(correct(wrong), right) for wrong, right in examples])


def harms(correct_locally, correct):
    names = kept("ordinary", "dominant")
    return np.array([difference(correct_locally(picture(name)), correct(picture(name))) for name in names])
