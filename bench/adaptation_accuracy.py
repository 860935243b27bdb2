"""`train` on cameras that its base never saw: `python -m bench.adaptation_accuracy [MODEL [SET [PART]]]`.

PART is `few`, for 10 and 50 frames of each camera, or `folds`. Settings were chosen on `nus`.
"""

import collections
import sys

import numpy as np
from tabulate import tabulate

import fastcc
from bench.unseen import DATA, unseen_model
from fastcc.training import cross_validate, score, statistics
from fastcc.training.augment.coverage import warmths


def few_frames(data, base):
    """Each camera's other frames are scored, by the base and by the trained model."""
    errors, found = score(data, base).errors, collections.defaultdict(list)
    for camera in sorted(set(data.cameras)):
        own = np.flatnonzero(np.array(data.cameras) == camera)
        coolest = own[np.argsort(warmths(data)[own])]
        orders = {
            "random": np.random.default_rng(0).permutation(own),
            "warmest": coolest[::-1],
            "coolest": coolest,
        }
        for count in (10, 50):
            for kind, order in orders.items():
                model, rest = fastcc.train(data.subset(np.sort(order[:count])), base=base), order[count:]
                found[f"{count} {kind}"].append(
                    (errors[rest].sum(), score(data.subset(rest), model).errors.sum())
                )
    rows = []
    for label, sums in found.items():
        before, after = np.transpose(sums)
        rows.append((label, after.sum() / before.sum(), (after / before).max()))
    return tabulate(rows, ("frames", "error / base's", "on the worst camera"), "github", floatfmt=".3f")


def folds(data, base):
    trained = cross_validate(data, base=base)
    rows = [
        (label, *statistics(scores)[:2])
        for label, scores in (("base", score(data, base)), ("trained", trained))
    ]
    return tabulate(rows, ("official folds", "mean", "median"), "github", floatfmt=".2f")


def main(model="default", name=None, part=None):
    for each in [name] if name else ["nus", "gehler"]:
        data, base = fastcc.load_dataset(DATA / each), unseen_model(model, each)
        for label, table in (("few", few_frames), ("folds", folds)):
            if part == label or (part is None and (label, each) != ("folds", "nus")):
                print(f"{model}, unseen {each}\n{table(data, base)}\n", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
