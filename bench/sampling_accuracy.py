"""Does sampling a large frame lose accuracy? `python -m bench.sampling_accuracy`.

The photographs are real and were not trained on. The sensor noise is simulated.
"""

import cv2
import numpy as np
from tabulate import tabulate

import fastcc
from fastcc.colour.spaces import angular_error
from fastcc.frames.sampling import GRID
from fastcc.training import load_dataset
from tests.conftest import SHARED

# Electrons at the brightest pixel. Read noise is 3 electrons.
NOISE = {"none": None, "4,000 e⁻": 4000, "400 e⁻": 400}
# Moving the frame moves the grid, which averages out the luck of where it falls.
SHIFTS = [(y, x) for y in range(4) for x in range(4)]


def with_noise(image, electrons, rng):
    if electrons is None:
        return image.astype(np.float32)
    noisy = rng.poisson(image * (electrons / image.max())) + rng.normal(0, 3, image.shape)
    return np.clip(noisy, 0, electrons).astype(np.float32)


THUMBNAILS = {
    "fastcc's grid": lambda image: image,
    "area averages": lambda image: cv2.resize(image, GRID, interpolation=cv2.INTER_AREA),
    "single points": lambda image: cv2.resize(image, GRID, interpolation=cv2.INTER_NEAREST_EXACT),
}


def rows():
    data, rng = load_dataset(SHARED / "data" / "intel-tau-384x256"), np.random.default_rng(0)
    for level, electrons in NOISE.items():
        images = [with_noise(frame.data, electrons, rng) for frame in data.images]
        for model in ("ffcc", "default"):
            errors = []
            for shrink in THUMBNAILS.values():
                frames = (
                    fastcc.Frame(shrink(im[y:, x:]), encoding="camera") for y, x in SHIFTS for im in images
                )
                lights = np.reshape(
                    [fastcc.estimate(f, model).illuminant for f in frames], (len(SHIFTS), -1, 3)
                )
                errors.append(angular_error(lights, data.illuminants).mean(axis=0))
            excess = errors[0] - errors[1]
            margin = excess.std(ddof=1) / np.sqrt(len(excess))
            yield model, level, *np.mean(errors, axis=1), f"{excess.mean():+.2f} ± {margin:.2f}"


if __name__ == "__main__":
    headers = ("model", "noise", *THUMBNAILS, "grid − area, ± standard error")
    print(tabulate(sorted(rows(), key=lambda row: row[0]), headers, "github", floatfmt=".2f"))
