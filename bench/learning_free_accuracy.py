"""Angular errors of the learning-free methods: `python -m bench.learning_free_accuracy`."""

from tabulate import tabulate

from fastcc.models.registry import LEARNING_FREE
from fastcc.training import load_dataset, score, statistics
from fastcc.training.recipes.building import TRAINING_SETS
from tests.conftest import SHARED


def main():
    sets = [load_dataset(SHARED / "data" / name) for name in TRAINING_SETS]
    rows = [
        [name] + ["{0.mean:.2f} / {0.median:.2f}".format(statistics(score(data, name))) for data in sets]
        for name in LEARNING_FREE
    ]
    print(tabulate(rows, ["mean / median", *TRAINING_SETS], "github"))


if __name__ == "__main__":
    main()
