"""The ordinary photographs that recipes learn from. They have no measured light."""

import csv
import zlib
from pathlib import Path
from typing import NamedTuple

import imageio.v3 as iio
import numpy as np

# One photograph in this many is held back, for choosing settings.
_HELD_BACK = 10


class Photographs(NamedTuple):
    """`codes` is 8-bit (N, 3, 96, 96). They are point samples, so pick from them and never average."""

    codes: np.ndarray
    names: np.ndarray
    sources: np.ndarray

    def view(self, index: int, rng: np.random.Generator, side: int = 64) -> np.ndarray:
        """Float32 (3, side, side), from 0 to 1: often nearly the whole picture, and at times a part."""
        length = self.codes.shape[-1]
        spans = length - (length - side) * rng.random(2) ** 2
        rows, columns = (
            (rng.uniform(0, length - span) + np.arange(side) * (span / side)).astype(np.intp)
            for span in spans.tolist()
        )
        return self.codes[index].take(rows, 1).take(columns, 2) * np.float32(1 / 255)

    def subset(self, chosen: np.ndarray) -> "Photographs":
        return Photographs(*(column[chosen] for column in self))

    def of(self, *sources: str) -> np.ndarray:
        return np.isin(self.sources, sources)


def load_photographs(folder: Path, held_back: bool = False) -> Photographs:
    """Those listed in the folder's `index.csv`: the nine tenths to train on, or the rest."""
    with (folder / "index.csv").open(encoding="utf-8", newline="") as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if (zlib.crc32(row["file"].encode()) % _HELD_BACK == 0) == held_back
        ]
    codes = np.array([iio.imread(folder / row["file"], mode="RGB").transpose(2, 0, 1) for row in rows])
    return Photographs(codes, *(np.array([row[column] for row in rows]) for column in ("file", "source")))
