"""From the files and folders that a user names to a list of pictures."""

import fnmatch
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .kinds import PICTURES, is_known, kind_of

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# Thumbnails, previews and deleted files, as file servers, operating systems and Lightroom keep them.
_SYSTEM_FOLDERS = (
    *("@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot"),
    *("$recycle.bin", "system volume information", "__macosx", "lost+found", ".lrdata"),
)


class Entry(NamedTuple):
    """`subfolder` is where a picture lies within the folder that was named. `error` says why it is none.

    `named`: the user gave this file itself, and not a folder that holds it.
    """

    path: Path
    subfolder: Path = Path()
    error: str | None = None
    named: bool = False


def list_pictures(
    paths: Paths,
    recursive: bool = False,
    exclude: str | Iterable[str] = (),
    output: Path | None = None,
    passed_over: Counter[str] | None = None,
) -> list[Entry]:
    """Each picture once, a folder's in natural order. The subfolder `output` is left out.

    exclude: patterns such as *.png or rejects, for a name or the end of a path, in any letter case.
    passed_over: gets a count of what is not listed, by suffix or by reason.
    """
    patterns = [folded(text).strip("/") for text in ([exclude] if isinstance(exclude, str) else exclude)]
    counts = Counter() if passed_over is None else passed_over
    search = _Search(recursive, patterns, os.path.realpath(output) if output else None, counts)
    entries: dict[str, Entry] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        excluded = counts["excluded"]
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
            found = list(search.walk(path, Path()))
        else:
            found = [] if search.excludes(path) else [Entry(path, named=True)]
        if not found and counts["excluded"] == excluded:
            hint = "" if recursive else " (subfolders are searched only when recursive)"
            found = [Entry(path, error=f"it holds no pictures{hint}")]
        for entry in found:
            entries.setdefault(os.path.realpath(entry.path), entry)
    return list(entries.values())


def natural_order(path: Path) -> tuple[list, str]:
    """frame2 before frame10."""
    parts = re.split(r"(\d+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def sequences(paths: Iterable[Path]) -> list[list[Path]]:
    """Pictures of one folder whose names differ only in their numbers are one sequence."""
    found: dict[tuple, list[Path]] = {}
    for path in sorted((path for path in paths if kind_of(path) is PICTURES), key=natural_order):
        found.setdefault((path.parent, re.sub(r"\d+", "0", path.stem), path.suffix.lower()), []).append(path)
    return list(found.values())


def folded(name: str | Path) -> str:
    """Memory cards, Windows and macOS ignore case, and macOS the form of accents."""
    return unicodedata.normalize("NFC", Path(name).as_posix()).casefold()


class _Search(NamedTuple):
    recursive: bool
    patterns: list[str]
    output: str | None
    passed_over: Counter[str]

    def excludes(self, path: Path) -> bool:
        parts = folded(path).split("/") if self.patterns else []
        for pattern in self.patterns:
            end = "/".join(parts[-1 - pattern.count("/") :])
            # A name such as "a [1].jpg" also stands for itself.
            if end == pattern or fnmatch.fnmatchcase(end, pattern):
                self.passed_over["excluded"] += 1
                return True
        return False

    def walk(self, folder: Path, subfolder: Path) -> Iterator[Entry]:
        try:
            # Hidden files include the "._NAME.jpg" companions that macOS leaves on memory cards.
            for path in sorted(folder.iterdir(), key=natural_order):
                if path.name.startswith(".") or self.excludes(path):
                    continue
                if not path.is_dir():
                    if is_known(path) and kind_of(path).is_available():
                        yield Entry(path, subfolder)
                    else:
                        self.passed_over[path.suffix.lower() or "with no suffix"] += 1
                elif path.name.lower() in _SYSTEM_FOLDERS or path.suffix.lower() in _SYSTEM_FOLDERS:
                    self.passed_over["system folder"] += 1
                elif os.path.realpath(path) == self.output:
                    continue
                elif self.recursive and not path.is_symlink():
                    yield from self.walk(path, subfolder / path.name)
                else:
                    self.passed_over["linked folder" if self.recursive else "subfolder"] += 1
        except OSError as error:
            yield Entry(folder, error=error.strerror or "it cannot be listed")
