"""Every bundled model on the photographs that none was trained on: `python -m bench.bundled_accuracy`."""

import numpy as np
from tabulate import tabulate

import fastcc
from bench.default_accuracy import measure
from bench.unseen import DATA
from fastcc.models import BUNDLED

# What a sensor with no infrared filter might make of daylight.
INFRARED = np.array([1, 0.6, 0.9])


def rows():
    data = fastcc.load_dataset(DATA / "intel-tau-384x256")
    images = [frame.data for frame in data.images]
    relit = [image / light * INFRARED for image, light in zip(images, data.illuminants, strict=True)]
    for name in BUNDLED:
        errors, expected = measure(images, data.illuminants, name)
        yield (
            name,
            errors.mean(),
            np.median(errors),
            expected.mean(),
            measure(relit, INFRARED, name)[0].mean(),
        )


if __name__ == "__main__":
    headers = ("model", "mean", "median", "mean `error`", "mean, relit to (1, 0.6, 0.9)")
    print(tabulate(list(rows()), headers, "github", floatfmt=".2f"))
