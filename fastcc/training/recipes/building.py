"""Building a bundled model from its recipe."""

from importlib import import_module
from pathlib import Path

import click
from threadpoolctl import threadpool_limits

from ...models import Model
from ...models.catalogue import WEIGHTS
from ...models.registry import REGISTRY, TRAINED
from ..data.folders import load_dataset

TRAINING_SETS = ("gehler", "nus", "intel-tau")


def build(name: str, root: Path, without: tuple[str, ...] = (), seed: int = 0) -> Model:
    """Train a bundled model on the sets under `root`. Sets in `without` stay unseen, cameras and all."""
    sets = [load_dataset(root / folder) for folder in TRAINING_SETS if folder not in without]
    recipe = import_module(f"..{REGISTRY[name].recipe}", __package__).recipe
    # The matrices are so small that a second BLAS thread only gets in the way.
    with threadpool_limits(1):
        estimators = recipe(name, sets, root, seed)
    return Model(name, estimators, None, {"sets": [data.describe() for data in sets], "seed": seed})


@click.command(help="Train the bundled model NAME on the data sets in ROOT.")
@click.argument("name", type=click.Choice(TRAINED))
@click.argument("root", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--without", multiple=True, type=click.Choice(TRAINING_SETS), help="Keep a set unseen.")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Default: the bundled file.")
@click.option("--seed", default=0)
def main(name: str, root: Path, without: tuple[str, ...], output: Path | None, seed: int) -> None:
    if without and output is None:
        raise click.UsageError("--without needs -o, so that the bundled model is kept")
    build(name, root, without, seed).save(output or WEIGHTS / f"{name}.npz")
