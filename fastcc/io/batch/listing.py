"""From the files and folders that a user names to a list of pictures."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..formats import PICTURE_SUFFIXES

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class Entry(NamedTuple):
    """`subfolder` is where a picture lies within the folder that was named. `error` says why it is none."""

    path: Path
    subfolder: Path = Path()
    error: str | None = None


def list_pictures(paths: Paths, recursive: bool = False, excluding: Path | None = None) -> list[Entry]:
    """Each picture once, a folder's in natural order. The subfolder `excluding` is left out."""
    entries: dict[str, Entry] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        found = list(_walk(path, Path(), recursive, excluding)) if os.path.isdir(path) else [Entry(path)]  # noqa: PTH112
        for entry in found or [Entry(path, error="it holds no pictures" + _hint(recursive))]:
            entries.setdefault(os.path.realpath(entry.path), entry)
    return list(entries.values())


def natural_order(path: Path) -> tuple[list, str]:
    """frame2 before frame10."""
    parts = re.split(r"(\d+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def _hint(recursive: bool) -> str:
    return "" if recursive else " (subfolders are searched only when recursive)"


def _walk(folder: Path, subfolder: Path, recursive: bool, excluding: Path | None) -> Iterator[Entry]:
    try:
        # Hidden files include the "._NAME.jpg" companions that macOS leaves on memory cards.
        paths = sorted(
            (path for path in folder.iterdir() if not path.name.startswith(".")), key=natural_order
        )
        for path in paths:
            if not path.is_dir():
                if path.suffix.lower() in PICTURE_SUFFIXES:
                    yield Entry(path, subfolder)
            elif recursive and not path.is_symlink() and path.resolve() != excluding:
                yield from _walk(path, subfolder / path.name, recursive, excluding)
    except OSError as error:
        yield Entry(folder, error=error.strerror or "it cannot be listed")
