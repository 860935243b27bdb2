"""Real finished pictures, beside OpenCV's three balancers: `python -m bench.finished_accuracy`."""

import cv2
import numpy as np
from tabulate import tabulate

import fastcc
from fastcc.training.recipes.photographs import load_photographs
from tests import finished

# Chardon's classes of individual typology angle, in degrees, joined in pairs.
SKIN_TONES = {"light (above 41°)": (41, 90), "medium (10° to 41°)": (10, 41), "dark (below 10°)": (-90, 10)}


def opencv(create):
    balancer = create()
    return lambda image: balancer.balanceWhite(np.ascontiguousarray(image[..., ::-1]))[..., ::-1]


WAYS = {
    "unchanged": np.asarray,
    "`default`": fastcc.balance,
    "`default`, as bare floats": lambda image: 255 * fastcc.balance(image / np.float32(255)),
    "`accurate`": lambda image: fastcc.balance(image, model="accurate"),
    "`no-prior`": lambda image: fastcc.balance(image, model="no-prior"),
    "`SimpleWB`": opencv(cv2.xphoto.createSimpleWB),
    "`GrayworldWB`": opencv(cv2.xphoto.createGrayworldWB),
    "`LearningBasedWB`": opencv(cv2.xphoto.createLearningBasedWB),
}


def rows():
    for label, correct in WAYS.items():
        changes = finished.changes(correct)
        yield (
            label,
            changes.mean(),
            f"{(changes > 5).mean():.0%}",
            finished.whites(correct, "casts")[:, 0].mean(),
            *(
                finished.distances(correct, examples).mean()
                for examples in (finished.pairs(), finished.presets())
            ),
        )


def skin_rows():
    """The change to faces that training never saw, by the typology angle of their central pixels."""
    held_back = load_photographs(finished.FINISHED.parent / "photos", held_back=True)
    faces, centre = held_back.codes[held_back.of("fairface")].transpose(0, 2, 3, 1), np.s_[32:64, 32:64]
    lightness, _, b = finished.lab([np.median(face[centre], axis=(0, 1)) for face in faces]).T
    angles = np.degrees(np.arctan2(lightness - 50, np.abs(b)))
    changes = np.array([finished.difference(fastcc.balance(face)[centre], face[centre], 1) for face in faces])
    for label, (low, high) in SKIN_TONES.items():
        own = changes[(low < angles) & (angles <= high)]
        yield label, len(own), own.mean(), np.median(own), f"{(own > 5).mean():.0%}"


if __name__ == "__main__":
    headers = ("", "keep: change", "above 5", "casts: chroma", "pairs", "presets")
    print(tabulate(list(rows()), headers, "github", floatfmt=".2f"), end="\n\n")
    print(
        tabulate(
            list(skin_rows()), ("skin", "faces", "mean change", "median", "above 5"), "github", floatfmt=".2f"
        )
    )
