"""The stages of a long recipe, each kept on disk once done, so that a run resumes and models share work."""

import functools
import pickle
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from ...atomic import replacing
from ..data.dataset import Dataset
from .simulation import Simulator

CHECKPOINTS = Path("build", "checkpoints")
# Scales the examples and steps of every stage. A small share makes a trial run.
EFFORT = 1.0
Result = TypeVar("Result")


def scaled(count: int) -> int:
    return max(1, round(count * EFFORT))


class School:
    """Each stage draws from its own stream of random numbers, so one can change and leave the others be."""

    def __init__(self, sets: Sequence[Dataset], root: Path, seed: int) -> None:
        self.sets, self.root, self.seed = sets, root, seed
        self._folder = CHECKPOINTS / "-".join([*(f"{data.name}{len(data)}" for data in sets), f"seed{seed}"])

    @functools.cached_property
    def simulator(self) -> Simulator:
        return Simulator(self.sets, self.root)

    def rng(self, stage: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(stage.encode())])

    def stage(self, name: str, work: Callable[[np.random.Generator], Result]) -> Result:
        path = self._folder / f"{name}.pickle"
        if not path.exists():
            result = work(self.rng(name))
            self._folder.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                pickle.dump(result, file)
        return pickle.loads(path.read_bytes())
