"""Lights and pixels, recorded in one environment and compared in another with only NumPy and Numba.

python -m tests.portability {record,compare} FILE [--brief]
"""

import argparse
import platform
import sys

import numba
import numpy as np

import fastcc
from fastcc.frames.layouts import RgbPixels
from fastcc.models.registry import REGISTRY
from fastcc.posterior import Posterior
from fastcc.rehearsal import example, forms_of
from tests.buffers import srgb8
from tests.scenes import scene

MOST_DEGREES = 0.02
# As a share of the largest value. Whole numbers may also round the other way.
MOST_DIFFERENCE = 1e-3


def one_of_each(items, kind):
    return list({kind(item): item for item in reversed(items)}.values())[::-1]


def family(form):
    """What decides how memory is read: the packing, the size of a value, and the planes."""
    layout, dtype = form
    return layout.family, layout.packing, dtype.kind, dtype.itemsize, len(layout.order.split())


def broad_family(form):
    """The same, but wide values in one arrangement of planes only."""
    *kind, size, planes = family(form)
    return *kind, size, planes if size == 1 else None


def layout_results(brief):
    forms = forms_of(None, ["uint8", "uint16", "float32"])
    mapped = one_of_each(forms, lambda form: form[0].family)
    for layout, dtype in one_of_each(forms, broad_family if brief else family):
        frame, name = example(layout, dtype), f"{layout.name} {dtype}"
        light = fastcc.estimate(frame)
        assert light.valid, name
        yield f"light of {name}", light.illuminant
        if frame.pixels.writable:
            # A fixed light, so that pixels are compared apart from estimates, and are sure to change.
            shoulder = 0.5 if light.encoding == "srgb" else 0.0
            light = fastcc.Light(Posterior(0.3, -0.2, shoulder=shoulder), light.encoding)
            pixels = fastcc.balance(frame, light)
            yield f"pixels of {name}", pixels >> layout.shift if layout.shift else pixels
            if (layout, dtype) in mapped and (layout.family is RgbPixels or not brief):
                uv = np.linspace(-0.3, 0.3, 24, dtype=np.float32).reshape(2, 3, 4)
                field = fastcc.Field(uv, light, frame.height, frame.width)
                yield f"pixels of {name}, by a map", fastcc.balance(frame, field)


def model_results(brief):
    sensor = np.rint(4095 * scene()).astype(np.uint16)
    camera = fastcc.Camera.from_gray_card((0.5, 1, 0.7))
    frames = {
        "counts": fastcc.Frame(sensor),
        "a calibrated sensor": fastcc.Frame(sensor, camera=camera),
        "sRGB": fastcc.Frame(srgb8(scene())),
    }
    for model in REGISTRY:
        for name, frame in frames.items():
            yield f"light of {name}, by {model}", fastcc.estimate(frame, model).illuminant
    for name, frame in frames.items():
        for model in ("default",) if brief else REGISTRY:
            yield f"light map of {name}, by {model}", fastcc.estimate_map(frame, model).illuminant[::8, ::8]
        if not brief:
            yield f"light of {name}, in a batch", fastcc.estimate_batch([frame, frame]).illuminant
        tracker = fastcc.Tracker()
        yield (
            f"light of {name}, tracked",
            np.array([tracker.update(frame, (1.5, 1.2)).illuminant for _ in range(3)]),
        )


def difference(name, ours, theirs):
    """How far apart two results are, what is allowed, and the unit."""
    a, b = ours.astype(float), theirs.astype(float)
    if name.startswith("light"):
        angles = np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1))
        return np.degrees(angles.max()), MOST_DEGREES, "°"
    return np.abs(a - b).max(), max(MOST_DIFFERENCE * b.max(), ours.dtype.kind != "f"), ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("file")
    parser.add_argument("--brief", action="store_true", help="fewer kernels, for an emulator")
    options = parser.parse_args()
    print(
        platform.machine(),
        "Python",
        platform.python_version(),
        "NumPy",
        np.__version__,
        "Numba",
        numba.__version__,
    )
    results = dict([*layout_results(options.brief), *model_results(options.brief)])
    if options.action == "record":
        np.savez(options.file, **results)
        return
    recorded, failed = np.load(options.file), 0
    assert set(recorded) == set(results)
    for name, result in results.items():
        apart, allowed, unit = difference(name, result, recorded[name])
        failed += not apart <= allowed
        print(f"{name}: {apart:.2g}{unit} apart{'' if apart <= allowed else ', FAILED'}")
    print(f"{len(results) - failed} passed, {failed} failed")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
