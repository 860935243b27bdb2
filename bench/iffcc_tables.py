"""The three tables of IFFCC's supplement, beside its figures: `python -m bench.iffcc_tables`.

The supplement's data (LSMI and Shadow) is real mixed light at 256×256. Here the photographs are real 64×64
thumbnails, but their mixed light and all exposure values are simulated. So compare trends, not figures.
"""

import timeit

import numpy as np
from tabulate import tabulate

import fastcc
from fastcc.colour.spaces import to_uv
from fastcc.models.augmented import AUGMENTED
from fastcc.training import load_dataset, statistics
from fastcc.training.augment.mixing import mix_lights
from fastcc.training.evaluation import error_of
from tests.conftest import SHARED
from tests.scenes import scene

HEADERS = ("mean", "median", "best 25%", "worst 25%", "supplement's mean")
# Images by their number in the supplement, with its mean error and milliseconds.
IMAGES = {"1": (2.31, None), "12": (2.04, 4.9), "13": (2.07, 11.3), "14": (2.09, 13.8), "15": (1.98, 6.2)}
IMAGES["12345"] = (1.90, 35.7)
BINS = {16: 2.79, 32: 2.17, 64: 1.98, 128: 2.19}
EXPOSURE = ("shutter", "f_number", "iso")
METADATA = [
    ("base", None, (), 2.85),
    ("camera only (real)", 2, (), None),
    ("camera + shutter", 2, ("shutter",), 2.69),
    ("camera + f-number", 2, ("f_number",), 2.71),
    ("camera + ISO", 2, ("iso",), 2.66),
    *(("camera + all three", depth, EXPOSURE, mean) for depth, mean in ((2, 2.56), (4, 2.65), (6, 2.69))),
]


class Trial:
    """Trains on folds 2 and 3 of some cameras, and tests on fold 1, relit with two or three of its lights."""

    def __init__(self, cameras):
        rng = np.random.default_rng(0)
        self.training, self.tests = [], []
        for data in cameras:
            for index in rng.permutation(len(data))[: 1500 // len(cameras)]:
                light = data.illuminants[index]
                shot = {"camera_name": data.cameras[index], **simulated_exposure(light, data, rng)}
                if data.folds[index] != 1:
                    self.training.append((data.images[index].data, shot, light))
                else:
                    others = data.illuminants[data.folds == 1]
                    planes, lights = mix_lights(data.samples(index).planes, light, others, rng)
                    self.tests.append((planes.transpose(1, 2, 0), shot, lights.transpose(1, 2, 0)))

    def run(self, fields=(), **settings):
        def frame(image, shot):
            return fastcc.Frame(image, **{name: shot[name] for name in ("camera_name", *fields)})

        images, shots, lights = zip(*self.training, strict=True)
        data = fastcc.Dataset(
            list(map(frame, images, shots)), lights, cameras=[s["camera_name"] for s in shots]
        )
        model = fastcc.train(data, "iffcc", **settings)
        errors = []
        for image, shot, truth in self.tests:
            field = fastcc.estimate_map(frame(image, shot), model, window=32, overlap=16, anchor=False)
            errors.append(error_of(field, truth, image[..., 1] > 0))
        mean, median, _, best, worst, *_ = statistics(errors)
        return model, (mean, median, best, worst)


def simulated_exposure(light, data, rng):
    """Lights warmer than a camera's usual one are taken to be dimmer, give or take two stops."""
    warmth = np.diff(to_uv(light) - np.median(to_uv(data.illuminants), axis=0))[0]
    stops = np.clip(8 * warmth, -2, 8) + rng.normal(0, 2)
    shutter, f_number, iso = 2 ** (stops * np.array([0.55, -0.1, 0.25]) + rng.normal(0, [0.7, 0.3, 0.5]))
    return {"shutter": shutter / 250, "f_number": 5.6 * f_number, "iso": 100 * iso}


def milliseconds(model):
    image = scene(256, 256)
    return 1e3 * min(
        timeit.repeat(
            lambda: fastcc.estimate_map(image, model, None, 128, 64, anchor=False).illuminant,
            number=1,
            repeat=30,
        )
    )


def show(title, rows, headers):
    print(f"\n{title}\n\n{tabulate(rows, headers, 'github', floatfmt='.2f')}", flush=True)


def main():
    print(__doc__)
    cameras = {}
    for name in ("intel-tau", "gehler"):
        data = load_dataset(SHARED / "data" / name)
        # Those scenes recur across cameras, and so across folds.
        data = data.subset(["field3cam" not in file for file in data.names]).informative()
        cameras |= {
            camera: data.subset(np.array(data.cameras) == camera) for camera in sorted(set(data.cameras))
        }

    phone, rows = Trial([cameras["Sony IMX135"]]), []
    for numbers, (mean, time) in IMAGES.items():
        model, errors = phone.run(histograms=[list(AUGMENTED)[int(number) - 1] for number in numbers])
        rows.append(("I" + " + I".join(numbers), *errors, mean, milliseconds(model), time))
    show("Table 1: augmented images, one phone camera", rows, ("images", *HEADERS, "ms", "supplement's ms"))

    rows = [(bins, *phone.run(bins=bins, span=5.05)[1], mean) for bins, mean in BINS.items()]
    show("Table 2: bins over a span of 5.05, one phone camera", rows, ("bins", *HEADERS))

    five = Trial(list(cameras.values()))
    rows = [
        (label, depth, *five.run(fields, metadata=bool(depth), depth=depth or 2)[1], mean)
        for label, depth, fields, mean in METADATA
    ]
    show("Table 3: metadata, five cameras, simulated exposure", rows, ("metadata", "layers", *HEADERS))


if __name__ == "__main__":
    main()
