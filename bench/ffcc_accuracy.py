"""FFCC's angular errors on its authors' folds and on unseen cameras: `python -m bench.ffcc_accuracy`."""

import numpy as np
from tabulate import tabulate

import fastcc
from fastcc.training import cross_validate, load_dataset, score, statistics
from fastcc.training.recipes.building import TRAINING_SETS
from fastcc.training.recipes.ffcc_recipe import fit_domain
from tests.conftest import SHARED

ROOT = SHARED / "data"


def rows():
    thumbnails = load_dataset(ROOT / "gehler-48x32")
    for seed in range(3):
        scores = cross_validate(thumbnails, "ffcc", seed=seed)
        yield "gehler-48x32, official folds", f"train, seed {seed}", *statistics(scores)[:5], None

    sets = {name: load_dataset(ROOT / name) for name in TRAINING_SETS}
    for name in ("gehler", "nus"):
        unseen, seen = sets[name], [data for other, data in sets.items() if other != name]
        images = [frame for data in seen for frame in data.images]
        pooled = fastcc.Dataset(images, np.concatenate([data.illuminants for data in seen]))
        models = {"train": fastcc.train(pooled, "ffcc")}
        for domain in ("camera", "any"):
            estimator = fit_domain("ffcc", seen, ROOT, domain, 0)
            models[f"bundled recipe, {domain}"] = fastcc.Model("ffcc", {"any": estimator})
        for label, model in models.items():
            expected = np.mean([fastcc.estimate(frame, model).error for frame in unseen.images])
            yield f"{name}, unseen", label, *statistics(score(unseen, model))[:5], expected


if __name__ == "__main__":
    headers = ("test", "model", "mean", "median", "trimean", "best 25%", "worst 25%", "mean `error`")
    print(tabulate(list(rows()), headers, "github", floatfmt=".2f"))
