"""`Tracker` setting the gains of a simulated camera from its processed frames, which lag by four.

python -m bench.closed_loop [MODEL]

The light changes after 75 frames. Each stream is scored 45 to 75 frames after that, against the true
light, beside a tracker that is given the raw frames.
"""

import copy
import sys

import numpy as np
from tabulate import tabulate

import fastcc
from bench.tracking_accuracy import pictures
from fastcc.colour.spaces import D65_XYZ, angular_error
from tests.conftest import SHARED
from tests.streams import WARMER, Isp, expose, pan

HALF, SCORED = 75, 30
CHANGE = WARMER**-0.7
# About the photographs' own white under daylight. They are rescaled from it to each simulated sensor's.
OWN_DAYLIGHT = np.array([0.54, 1, 0.64])


def run(picture, model, isp, camera):
    rng, tracker, lights = np.random.default_rng(0), fastcc.Tracker(model=model), []
    for index, view in enumerate(pan(0.7 * picture[::2, ::2], 2 * HALF, 0.25)):
        raw = expose(view * CHANGE.astype(np.float32) if index >= HALF else view, rng)
        if isp is None:
            light = tracker.update(fastcc.Frame(raw, encoding="camera", white=1, camera=camera))
        else:
            processed, gains = isp.process(raw)
            light = tracker.update(fastcc.Frame(processed, camera=camera), gains)
            isp.request(light.gains)
        lights.append(light.illuminant)
    return np.array(lights[-SCORED:])


def simulated(processing):
    if isinstance(processing, fastcc.Camera):
        return Isp(np.linalg.inv(processing.from_srgb), 4, tone_curve=processing.tone_curve)
    return processing and Isp(None, 4)


def main(model="default"):
    # The photographs' own sensor has no published matrix, so these two are borrowed from Pi cameras.
    mild, strong = (
        fastcc.Camera.from_tuning_file(SHARED / "formats" / "libcamera" / f"{name}.json")
        for name in ("imx708", "imx219")
    )
    srgb_mild, srgb_strong = (copy.copy(camera) for camera in (mild, strong))
    srgb_mild.tone_curve = srgb_strong.tone_curve = None
    # Each is the sensor, the camera whose processing is simulated, if any, and what the tracker is told.
    pipelines = {
        "raw frames, open loop": (mild, None, None),
        "the same, with a Camera": (mild, None, mild),
        "gains only": (mild, "gains", None),
        "IMX708 matrix": (mild, srgb_mild, None),
        "IMX708 matrix, with a Camera": (mild, srgb_mild, srgb_mild),
        "IMX708 matrix and tone curve, with a Camera": (mild, mild, mild),
        "IMX219 matrix": (strong, srgb_strong, None),
        "IMX219 matrix, with a Camera": (strong, srgb_strong, srgb_strong),
        "IMX219 matrix and tone curve, with a Camera": (strong, strong, strong),
    }
    lights = fastcc.load_dataset(SHARED / "data" / "intel-tau-384x256").illuminants[10:] * CHANGE
    rows = []
    for name, (sensor, processing, camera) in pipelines.items():
        gains = sensor.xyz_to_camera @ D65_XYZ / OWN_DAYLIGHT
        gains, truths = (gains / gains.max()).astype(np.float32), lights * gains
        runs = np.array([run(p * gains, model, simulated(processing), camera) for p in pictures(False)])
        swings = angular_error(runs, runs.mean(axis=1, keepdims=True)).max(axis=1)
        rows.append([name, angular_error(runs[:, -1], truths).mean(), swings.mean(), swings.max()])
    print(
        tabulate(
            rows, ["simulated camera", "mean error, °", "mean swing, °", "worst swing, °"], "github", ".2f"
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
