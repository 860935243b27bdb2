"""Maps under real mixed light, and under one light: `python -m bench.map_accuracy`."""

import functools

import numpy as np
from tabulate import tabulate

import fastcc
from bench.unseen import DATA, unseen_model
from fastcc.training.evaluation import error_of
from tests import finished
from tests.scenes import COOL, WARM

METHODS = {
    "gray world": lambda image, mask, model: fastcc.estimate(image, "gray-world", mask),
    "`estimate`": lambda image, mask, model: fastcc.estimate(image, model, mask),
    "`estimate_map`": lambda image, mask, model: fastcc.estimate_map(image, model, mask),
    "`iffcc`": lambda image, mask, model: fastcc.estimate_map(image, "iffcc", mask),
}


def mimo_scenes(name):
    data = fastcc.load_dataset(DATA / name)
    for index, frame in enumerate(data.images):
        truth, mask = np.asarray(data.maps[index], float), data.mask(index)
        yield frame.data, mask, truth, mask & (truth > 0).all(axis=2)


def single_light_scenes(data):
    for frame, light in zip(data.images, data.illuminants, strict=True):
        yield frame.data, None, light, frame.data[..., 1] > 0


def halved_scenes(data):
    """Real scenes, relit in simulation: 3000 K on the left and 5600 K on the right."""
    for image, _, light, known in single_light_scenes(data):
        truth = np.where(np.arange(image.shape[1])[:, None] < image.shape[1] // 2, WARM, COOL)
        yield image / light * truth, None, np.broadcast_to(truth, image.shape), known


def red_wall_scenes(data):
    """The left 40% of each real scene, painted red in simulation. Only the wall is scored."""
    for image, _, light, known in single_light_scenes(data):
        wall = np.arange(image.shape[1]) < 0.4 * image.shape[1]
        paint = np.sqrt(image[..., 1:2] * image[..., 1].mean()) * light / light[1] * (1.6, 0.45, 0.35)
        yield np.where(wall[:, None], paint, image), None, light, known & wall


def row(label, scenes, model="default", methods=METHODS):
    errors = [
        [error_of(method(image, mask, model), truth, known) for method in methods.values()]
        for image, mask, truth, known in scenes
    ]
    return label, len(errors), *np.mean(errors, axis=0)


def rows():
    for name in ("mimo-lab", "mimo-real"):
        yield row(name, mimo_scenes(name))
    phone = fastcc.load_dataset(DATA / "intel-tau-384x256")
    yield row("intel-tau-384x256, one light", single_light_scenes(phone))
    yield row("the same, halves relit", halved_scenes(phone))
    yield row("the same, a red wall", red_wall_scenes(phone))
    unseen = {label: method for label, method in METHODS.items() if label != "`iffcc`"}
    scenes = single_light_scenes(fastcc.load_dataset(DATA / "gehler"))
    yield row("unseen gehler, one light", scenes, unseen_model("default", "gehler"), unseen)


def room_rows():
    """Real interiors, and the harm done to pictures under one light."""
    before = finished.whites(np.asarray, "rooms").mean(axis=0)
    yield "unchanged", before[0], "100%", 0
    for label, model, settings in (
        ("`default`, one light", "default", {"window": 10_000}),
        ("`default`", "default", {}),
        ("`accurate`", "accurate", {}),
        ("`iffcc`", "iffcc", {}),
        ("`iffcc`, the paper's form", "iffcc", {"anchor": False}),
    ):

        def locally(image, model=model, settings=settings):
            return fastcc.balance(image, fastcc.estimate_map(image, model, **settings))

        chroma, spread = finished.whites(locally, "rooms").mean(axis=0)
        harm = finished.harms(locally, functools.partial(fastcc.balance, model=model)).mean()
        yield label, chroma, f"{spread / before[1]:.0%}", harm


if __name__ == "__main__":
    print(tabulate(list(room_rows()), ("rooms", "chroma", "spread left", "harm"), "github", floatfmt=".2f"))
    print(tabulate(list(rows()), ("mean per-pixel error", "scenes", *METHODS), "github", floatfmt=".2f"))
