"""`default` and `accurate` on cameras and scenes that they never saw: `python -m bench.default_accuracy`."""

import itertools
import json

import numpy as np
from tabulate import tabulate

import fastcc
from bench.unseen import DATA, unseen_model
from fastcc.colour.spaces import D65_XYZ, SRGB_CURVE, XYZ_TO_SRGB
from fastcc.training import statistics
from fastcc.training.evaluation import error_of

MATRICES = json.loads((DATA / "xyz_to_camera.json").read_text())
PI_SENSORS = ("imx219", "imx477", "imx708", "ov5647")


def measure(images, truths, model):
    """Each image's true and expected error."""
    lights = [fastcc.estimate(image, model) for image in images]
    errors = list(map(error_of, lights, np.broadcast_to(truths, (len(lights), 3))))
    return np.array(errors), np.array([light.error for light in lights])


def pi_daylight(sensor):
    camera = fastcc.Camera.from_tuning_file(DATA.parent / "formats" / "libcamera" / f"{sensor}.json")
    return camera.xyz_to_camera @ D65_XYZ


def photograph(image, light, camera, cast):
    """An 8-bit sRGB rendering, by a plainer pipeline than training's, with the cast put on last."""
    from_srgb = np.array(MATRICES[camera]["D65"]) @ np.linalg.inv(XYZ_TO_SRGB)
    linear = np.maximum(image / light @ np.linalg.inv(from_srgb / from_srgb.sum(axis=1, keepdims=True)).T, 0)
    toned = SRGB_CURVE.encode(np.minimum(linear / np.quantile(linear.max(axis=2), 0.98), 1))
    toned = SRGB_CURVE.decode(0.7 * toned + 0.3 * toned**2 * (3 - 2 * toned))
    return np.rint(255 * SRGB_CURVE.encode(toned * cast / cast.max())).astype(np.uint8)


def casts(count, rng):
    """10° to 25° from white, in any direction."""
    sideways = np.cross(np.ones(3), rng.normal(size=(count, 3)))
    sideways /= np.linalg.norm(sideways, axis=1, keepdims=True)
    return 1 / 3**0.5 + np.tan(np.radians(rng.uniform(10, 25, (count, 1)))) * sideways


def sensor_rows(data, model):
    images, truths = [frame.data for frame in data.images], data.illuminants
    cameras = {name: fastcc.Camera(MATRICES[name]["D65"], MATRICES[name].get("A")) for name in data.cameras}
    whites = np.array([cameras[name].xyz_to_camera @ D65_XYZ for name in data.cameras])
    calibrated = [fastcc.Frame(x, camera=cameras[name]) for x, name in zip(images, data.cameras, strict=True)]
    for label, frames in (("bare", images), ("declared camera", data.images), ("with a Camera", calibrated)):
        errors, expected = measure(frames, truths, model)
        quartiles = [part.mean() for part in np.array_split(errors[np.argsort(expected)], 4)]
        note = f"`error` {expected.mean():.2f}; true by its quartile " + ", ".join(
            f"{q:.2f}" for q in quartiles
        )
        ratios = [
            expected[own].mean() / errors[own].mean()
            for own in np.array(data.cameras) == np.c_[list(cameras)]
        ]
        yield label, errors, f"{note}; over the truth, by camera, {min(ratios):.2f} to {max(ratios):.2f}"
    for sensor in PI_SENSORS:
        gains = pi_daylight(sensor) / whites
        rescaled = [image * gain for image, gain in zip(images, gains, strict=True)]
        yield f"bare, rescaled to {sensor}", measure(rescaled, truths * gains, model)[0], ""


def rendered_rows(data, model):
    for label, colours in (
        ("right", np.ones((len(data), 3))),
        ("cast", casts(len(data), np.random.default_rng(0))),
    ):
        scenes = zip(data.images, data.illuminants, data.cameras, colours, strict=True)
        pictures = [photograph(frame.data, light, camera, cast) for frame, light, camera, cast in scenes]
        errors, expected = measure(pictures, colours, model)
        yield f"rendered, {label}, 8-bit", errors, f"`error` {expected.mean():.2f}"
        own_values = SRGB_CURVE.encode(0.2 * colours / colours[:, 1:2])
        yield (
            f"rendered, {label}, bare floats",
            measure([x / 255 for x in pictures], own_values, model)[0],
            "",
        )


def main():
    for method, name in itertools.product(("default", "accurate"), ("gehler", "nus")):
        data, model = fastcc.load_dataset(DATA / name), unseen_model(method, name)
        rows = [
            (label, *statistics(errors)[:5], note)
            for part in (sensor_rows, rendered_rows)
            for label, errors, note in part(data, model)
        ]
        headers = (f"{method}, unseen {name}", "mean", "median", "trimean", "best 25%", "worst 25%", "")
        print(tabulate(rows, headers, "github", floatfmt=".2f"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
