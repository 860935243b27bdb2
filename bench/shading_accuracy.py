"""Real scenes as Bayer frames, behind a simulated IMX219 lens: python -m bench.shading_accuracy

The scenes are from another phone sensor. Each light is moved to the IMX219's white of the same warmth.
"""

import csv
import json
from pathlib import Path

import numpy as np

import fastcc
from fastcc.colour.spaces import angular_error
from tests.colour.shaded import falloff, mosaic_of

SHARED = Path(__file__).resolve().parents[2] / "shared"
# The IMX219's 1080p mode, in shares of its 3280×2464 sensor.
CROP = (680 / 3280, 692 / 2464, 1920 / 3280, 1080 / 2464)


def scenes(camera):
    folder = SHARED / "data/intel-tau-384x256"
    kelvins = np.arange(2500, 8600, 50)
    whites = np.array([camera.white(kelvin) for kelvin in kelvins])
    for row in csv.DictReader((folder / "labels.csv").read_text().splitlines()):
        light = np.array([float(row[name]) for name in "rgb"])
        nearest = np.abs(np.log(whites[:, 0] / whites[:, 2] * light[2] / light[0])).argmin()
        counts = fastcc.read(folder / row["file"]).data
        linear = counts * (whites[nearest] / light)
        linear *= 0.95 / linear.max()
        # A sensor clips after its lens has shaded, so what was clipped must stay so.
        linear[counts >= 0.99 * counts.max()] = np.inf
        yield linear, whites[nearest], kelvins[nearest]


def main():
    tuning = json.loads((SHARED / "formats/libcamera/imx219.json").read_text())
    camera = fastcc.Camera.from_tuning_file(tuning)
    others = [entry for entry in tuning["algorithms"] if "rpi.alsc" not in entry]
    blind = fastcc.Camera.from_tuning_file({"algorithms": others})
    errors = {}
    for linear, light, kelvin in scenes(camera):
        height, width = linear.shape[:2]
        whole = linear * falloff(tuning, kelvin, height, width)
        lens = falloff(tuning, kelvin, round(height / CROP[3]), round(width / CROP[2]))
        top, left = round(CROP[1] * lens.shape[0]), round(CROP[0] * lens.shape[1])
        part = linear * lens[top : top + height, left : left + width]
        for name, (picture, options) in {
            "No shading": (linear, {"camera": blind}),
            "Shaded, tables left out": (whole, {"camera": blind}),
            "Shaded": (whole, {"camera": camera}),
            "Shaded 1080p crop, not declared": (part, {"camera": camera}),
            "Shaded 1080p crop, declared": (part, {"camera": camera, "crop": CROP}),
        }.items():
            found = fastcc.estimate(fastcc.Frame(mosaic_of(picture), "SRGGB16", **options))
            errors.setdefault(name, []).append(angular_error(found.illuminant, light))
    for name, degrees in errors.items():
        print(f"{name:34}{np.mean(degrees):5.2f}° mean of {len(degrees)}")


if __name__ == "__main__":
    main()
