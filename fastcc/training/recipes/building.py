"""Building a bundled model from its recipe."""

from importlib import import_module
from pathlib import Path
from typing import Any

import click
import numpy as np
from threadpoolctl import threadpool_limits

from ...atomic import replacing
from ...models import Estimator, Model, load_model
from ...models.catalogue import WEIGHTS
from ...models.map_net import MapNet
from ...models.registry import REGISTRY, TRAINED
from ..data.folders import load_dataset
from .networks import picture_school

TRAINING_SETS = ("gehler", "nus", "intel-tau")


def build(name: str, root: Path, without: tuple[str, ...] = (), seed: int = 0) -> Model:
    """Train a bundled model on the sets under `root`. Sets in `without` stay unseen, cameras and all."""
    sets = [load_dataset(root / folder) for folder in TRAINING_SETS if folder not in without]
    recipe = import_module(f"..{REGISTRY[name].recipe}", __package__).recipe
    # The matrices are so small that a second BLAS thread only gets in the way.
    with threadpool_limits(1):
        estimators = recipe(name, sets, root, seed)
    estimators = {domain: _compact(estimator) for domain, estimator in estimators.items()}
    return Model(name, estimators, None, {"sets": [data.describe() for data in sets], "seed": seed})


def _compact(estimator: Estimator) -> Estimator:
    """With its matrices rounded to half precision, which costs no accuracy and halves the file."""
    arrays = estimator.arrays().items()
    return estimator.from_arrays({name: x.astype(np.float16) if x.ndim == 2 else x for name, x in arrays})


def build_map_net(root: Path, seed: int = 0) -> MapNet:
    """It refines the lights of the bundled `default`."""
    with threadpool_limits(1):
        return picture_school([load_dataset(root / TRAINING_SETS[-1])], root, seed).map_net(
            load_model("default")
        )


@click.command(help="Train the bundled model NAME on the data sets in ROOT.")
@click.argument("name", type=click.Choice([*TRAINED, "maps"]))
@click.argument("root", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--without", multiple=True, type=click.Choice(TRAINING_SETS), help="Keep a set unseen.")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Default: the bundled file.")
@click.option("--seed", default=0)
def main(name: str, root: Path, without: tuple[str, ...], output: Path | None, seed: int) -> None:
    if without and output is None:
        raise click.UsageError("--without needs -o, so that the bundled model is kept")
    output = output or WEIGHTS / f"{name}.npz"
    if name == "maps":
        arrays: dict[str, Any] = dict(build_map_net(root, seed).arrays())
        with replacing(output) as file:
            np.savez_compressed(file, **arrays)
    else:
        build(name, root, without, seed).save(output)
