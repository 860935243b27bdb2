"""Reading a data set from a folder."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import ArrayLike

from ...colour.camera import Camera
from ...colour.spaces import positive_rgb
from ...errors import FastccError
from ...frames.frame import Frame, Shot
from ...io.cards import card_light, card_mask
from ...io.reading import read
from .dataset import Dataset, Lazy
from .labels import CARD, EXPOSURE, LIGHT, Label, read_labels, read_text

# Images up to this size stay in memory, until they fill the budget. Others are read on each use.
_SMALL_BYTES = 2 * 2**20
_BUDGET_BYTES = 512 * 2**20


def load_dataset(
    folder: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    black: ArrayLike | None = None,
    white: float | None = None,
    camera: Camera | None = None,
) -> Dataset:
    """Read a folder with a `labels.csv`, or with `NAME.txt` beside each `NAME.png` as FFCC's authors do.

    The keywords are those of `read`. Untagged images are linear sensor RGB unless `encoding` says otherwise.
    """
    root = Path(folder)
    if not root.is_dir():
        raise FastccError(f"{root} is not a folder; name the one that holds labels.csv")
    table = next(
        (path for path in sorted(root.glob("*.[cC][sS][vV]")) if path.stem.lower() == "labels"), None
    )
    labels = read_labels(table) if table else _labels_beside_images(root)
    files = _Files(root, labels, {"encoding": encoding, "black": black, "white": white, "camera": camera})
    lights = [files.admit(index) for index in range(len(labels))]

    def column(make: Callable[[int], Any], *sources: str) -> Sequence | None:
        used = any(name in label.text or name in label.numbers for label in labels for name in sources)
        return Lazy(make, range(len(labels))) if used else None

    return Dataset(
        Lazy(files.frame, range(len(labels))),
        lights,
        encoding=encoding,
        cameras=_cameras(labels),
        folds=_folds(labels),
        names=[label.text["file"] for label in labels],
        masks=column(files.mask, "mask", "card_x"),
        maps=column(files.light_map, "map"),
        name=root.resolve().name,
    )


class _Files:
    """The images, masks and maps that the labels name."""

    def __init__(self, root: Path, labels: list[Label], declared: dict[str, Any]) -> None:
        self._root, self._labels, self._declared = root, labels, declared
        self._held: dict[int, Frame] = {}
        self._latest: tuple[int, Frame] | None = None
        self._room = _BUDGET_BYTES

    def admit(self, index: int) -> np.ndarray:
        """Check a row, hold its image if that is small, and return its light."""
        label = self._labels[index]
        with _blaming(label):
            sizes = [
                self._path(label, name).stat().st_size
                for name in ("file", "mask", "map")
                if name in label.text
            ]
            if (
                sizes[0] <= _SMALL_BYTES <= self._room
                and (frame := self.frame(index)).data.nbytes <= _SMALL_BYTES
            ):
                self._held[index] = frame
                self._room -= frame.data.nbytes
            light, card = label.group(LIGHT), label.group(CARD)
            if light:
                return positive_rgb(light, "the light")
            if (light_map := self.light_map(index)) is not None:
                mask = self.mask(index)
                return positive_rgb(
                    light_map[... if mask is None else mask].reshape(-1, 3).sum(0, float), "the map's mean"
                )
            if card:
                return card_light(self.frame(index), card, "camera").illuminant
            raise FastccError("it has no light; give r, g and b, a map or a gray card")

    def frame(self, index: int) -> Frame:
        if index in self._held:
            return self._held[index]
        # A mask or card needs its image again at once.
        if (latest := self._latest) and latest[0] == index:
            return latest[1]
        label = self._labels[index]
        levels: dict[str, Any] = {
            name: label.numbers[name] for name in ("black", "white") if name in label.numbers
        }
        frame = read(self._path(label, "file"), **self._declared | levels)
        given: tuple[Any, ...] = (label.text.get("camera"), *map(label.numbers.get, EXPOSURE))
        frame.shot = Shot._make(ours or theirs for ours, theirs in zip(given, frame.shot, strict=True))
        self._latest = index, frame
        return frame

    def mask(self, index: int) -> np.ndarray | None:
        label, mask = self._labels[index], None
        if "mask" in label.text:
            shades = self._companion(index, "mask")
            shades = (
                shades if shades.ndim == 2 else shades[..., : 1 if shades.shape[2] < 3 else 3].max(axis=2)
            )
            # Half way, since a mask saved as JPEG is not quite zero where it is black.
            mask = shades > shades.max() / 2
        if card := label.group(CARD):
            # A model that saw the card would learn to look for it.
            outside = ~card_mask(self.frame(index), card)
            mask = outside if mask is None else mask & outside
        return mask

    def light_map(self, index: int) -> np.ndarray | None:
        if "map" not in self._labels[index].text:
            return None
        lights = self._companion(index, "map").astype(np.float32)
        if lights.ndim != 3 or lights.shape[2] < 3:
            raise FastccError("a map must be an RGB picture of the light at each pixel")
        lights = lights[..., :3]
        known = (lights > 0).all(axis=2, keepdims=True)
        return np.divide(
            lights, np.linalg.norm(lights, axis=2, keepdims=True), np.zeros_like(lights), where=known
        )

    def _companion(self, index: int, column: str) -> np.ndarray:
        path, frame = self._path(self._labels[index], column), self.frame(index)
        try:
            pixels = np.load(path, allow_pickle=False) if path.suffix == ".npy" else imagecodecs.imread(path)
        except (ValueError, OSError, EOFError) as error:
            raise FastccError(
                f"cannot read the {column} {path}; save it as a PNG, TIFF or .npy file"
            ) from error
        if pixels.shape[:2] != (frame.height, frame.width):
            raise FastccError(
                f"{path} has shape {pixels.shape}, but its image is {frame.width}×{frame.height}"
            )
        return pixels

    def _path(self, label: Label, column: str) -> Path:
        return self._root / label.text[column].replace("\\", "/")


@contextlib.contextmanager
def _blaming(label: Label) -> Iterator[None]:
    try:
        yield
    except FastccError as error:
        raise FastccError(f"{label.place}: {error}") from error
    except OSError as error:
        raise FastccError(f"{label.place}: {error.filename}: {error.strerror}") from error


def _cameras(labels: list[Label]) -> list[str] | None:
    named = any("camera" in label.text for label in labels)
    return [label.text.get("camera", "unknown") for label in labels] if named else None


def _folds(labels: list[Label]) -> list | None:
    missing = [label for label in labels if "fold" not in label.text]
    if len(missing) == len(labels):
        return None
    if missing:
        raise FastccError(f"{missing[0].place} has no fold; give every image one, or none")
    folds = [label.text["fold"] for label in labels]
    with contextlib.suppress(ValueError):
        numbers = [float(fold.replace(",", ".")) for fold in folds]
        return [int(number) if number.is_integer() else number for number in numbers]
    return folds


def _labels_beside_images(root: Path) -> list[Label]:
    """The FFCC authors' layout. `cvfolds.txt` has one fold an image, in the order of their names."""
    images = sorted(path for path in root.rglob("*.[pP][nN][gG]") if not path.name.startswith("."))
    if not any(path.with_suffix(".txt").exists() for path in images):
        raise FastccError(f"{root} has no labels.csv, and no NAME.txt of r g b beside a NAME.png")
    labels = []
    for image in images:
        path = image.with_suffix(".txt")
        words = read_text(path).replace(",", " ").split()
        try:
            light = dict(zip(LIGHT, map(float, words), strict=True))
        except ValueError:
            raise FastccError(f"{path} should hold three numbers, such as 0.5 1 0.7") from None
        labels.append(Label(str(path), {"file": image.relative_to(root).as_posix()}, light))
    if (listing := root / "cvfolds.txt").exists():
        folds = read_text(listing).split()
        if len(folds) != len(labels):
            raise FastccError(f"{listing} has {len(folds)} folds for {len(labels)} images; give one for each")
        for label, fold in zip(labels, folds, strict=True):
            label.text["fold"] = fold
    return labels
