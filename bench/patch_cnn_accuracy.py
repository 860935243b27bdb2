"""Table 1 of Ulucan et al. (2024), on thumbnails: `python -m bench.patch_cnn_accuracy`.

Every model trains on `gehler` scenes alone, relit with `nus` lights. The paper used full-size photographs.
"""

import numpy as np
from tabulate import tabulate

import fastcc
from fastcc.training import cross_validate, load_dataset, score, statistics
from tests.conftest import SHARED

# The paper's means on ColorChecker RECommended and on INTEL-TAU.
PAPER = {"cnn": (3.23, 3.20), "cnn-sp": (2.70, 2.90), "cnn-ms": (3.00, 3.16), "cnn-mssp": (2.82, 2.93)}
HEADERS = ("set", "model", "best 25%", "worst 25%", "median", "mean", "paper's mean", "", "mean `error`")


def row(label, name, scores, target):
    found = statistics(scores)
    verdict = "met" if found.mean <= target else "MISSED"
    return [label, name, found.best_quarter, found.worst_quarter, found.median, found.mean, target, verdict]


def main():
    gehler, nus, intel = (load_dataset(SHARED / "data" / name) for name in ("gehler", "nus", "intel-tau"))
    folds, unseen = [], []
    for name, (own_target, unseen_target) in PAPER.items():
        folds.append(
            row("gehler, folds", name, cross_validate(gehler, name, lights=nus.illuminants), own_target)
        )
        model = fastcc.train(gehler, name, lights=nus.illuminants)
        expected = np.mean([fastcc.estimate(frame, model).error for frame in intel.images])
        unseen.append([*row("intel-tau, unseen", name, score(intel, model), unseen_target), expected])
    print(tabulate(folds + unseen, HEADERS, "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
