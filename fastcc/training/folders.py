"""Reading a data set from a folder."""

import csv
import os
from pathlib import Path

import imagecodecs

from ..frame import Frame
from .dataset import Dataset


def load_dataset(folder: str | os.PathLike[str]) -> Dataset:
    """Read a folder with a `labels.csv` of file, r, g, b, camera and fold."""
    root = Path(folder)
    rows = list(csv.DictReader((root / "labels.csv").read_text().splitlines()))
    return Dataset(
        [
            Frame(imagecodecs.png_decode((root / row["file"]).read_bytes()), camera_name=row["camera"])
            for row in rows
        ],
        [[float(row[channel]) for channel in "rgb"] for row in rows],
        cameras=[row["camera"] for row in rows],
        folds=[int(row["fold"]) for row in rows],
        names=[row["file"] for row in rows],
        name=root.name,
    )
