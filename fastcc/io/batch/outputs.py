"""Choosing output names so that nothing is lost, and recognising finished work.

Each output carries a stamp, with digests of its source's path, that file's state and the settings.
So a run needs no journal, and can tell its own earlier output from anyone else's file.
"""

import contextlib
import hashlib
import itertools
import mmap
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...errors import FastccError
from ..formats import RAW_SUFFIXES, WRITABLE
from ..metadata import STAMP_PREFIX
from .listing import Entry

_STAMP = re.compile(re.escape(STAMP_PREFIX) + rb"(\w{16}) (\w{16}) (\w{16})")


class Stamp(NamedTuple):
    source: bytes
    state: bytes
    settings: bytes

    def __bytes__(self) -> bytes:
        return STAMP_PREFIX + b" ".join(self)


def digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=8).hexdigest().encode()


def source_digest(path: Path) -> bytes:
    return digest(os.fsencode(os.path.realpath(path)))


def stamp_for(source: Path, settings: bytes) -> Stamp:
    status = source.stat()
    return Stamp(source_digest(source), digest(b"%d %d" % (status.st_size, status.st_mtime_ns)), settings)


def read_stamp(path: Path) -> Stamp | None:
    with contextlib.suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                start = data.find(STAMP_PREFIX)
                found = start >= 0 and _STAMP.match(data[start : start + 100])
                return Stamp(*found.groups()) if found else None
    return None


def same_file(first: Path, second: Path) -> bool:
    return _identity(first) == _identity(second)


def is_finished(source: Path, target: Path, wanted: Stamp, overwrite: bool) -> bool:
    """Whether `target` already is what this run would make. Raises if it must not be replaced."""
    if not os.path.lexists(target):
        return False
    found, in_place = read_stamp(target), same_file(source, target)
    if in_place and not overwrite:
        raise FastccError("its output would replace it; choose another output, or pass --overwrite")
    if not overwrite and (found is None or found.source != wanted.source):
        raise FastccError(f"{target} exists, and was not made from it; move that, or pass --overwrite")
    # Correcting in place changes the source's state.
    return found is not None and (found._replace(state=wanted.state) if in_place else found) == wanted


def plan_targets(entries: list[Entry], folder: Path, suffix: str | None, overwrite: bool) -> dict[Path, Path]:
    """A target for each source: its own stem if that is free, and never another source."""
    sources = {_identity(entry.path) for entry in entries}
    taken: set[str] = set()
    targets = {}
    # Files of one name share a search: the candidates left, and those passed over as another source's.
    searches: dict[tuple, tuple[Iterator[Path], dict[bytes, Path]]] = {}
    # Files that keep their whole name choose first, so that a.CR2 never takes a.JPG's.
    for path, subfolder, _ in sorted(entries, key=lambda e: _suffix(e.path, suffix) != e.path.suffix):
        place = folder / subfolder, _suffix(path, suffix)
        fresh, passed = searches.setdefault((path.name, *place), (_candidates(path, *place), {}))
        target = passed.pop(source_digest(path), None)
        while target is None or _folded(target) in taken:
            target = next(fresh)
            if same_file(target, path):
                continue
            # Another card's IMG_0001.JPG, from an earlier run, keeps its output.
            stamp = None if overwrite else read_stamp(target)
            if _identity(target) in sources:
                target = None
            elif stamp and stamp.source != source_digest(path):
                passed[stamp.source], target = target, None
        taken.add(_folded(target))
        targets[path] = target
    return targets


def without_earlier_outputs(entries: list[Entry], folder: Path) -> list[Entry]:
    """When outputs lie among the inputs, a second run must not correct them again."""
    sources = {source_digest(entry.path) for entry in entries}

    def is_output(entry: Entry) -> bool:
        stamp = same_file(entry.path.parent, folder / entry.subfolder) and read_stamp(entry.path)
        return (
            isinstance(stamp, Stamp) and stamp.source in sources and stamp.source != source_digest(entry.path)
        )

    return [entry for entry in entries if not is_output(entry)]


def _folded(path: Path) -> str:
    """Memory cards, Windows and macOS ignore case, and macOS the form of accents."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def _identity(path: Path) -> tuple[int, int] | str:
    with contextlib.suppress(OSError):
        if (status := path.stat()).st_ino:
            return status.st_dev, status.st_ino
    return os.path.realpath(path)


def _suffix(source: Path, wanted: str | None) -> str:
    own = source.suffix.lower()
    if own in WRITABLE and WRITABLE.get(wanted or own) == WRITABLE[own]:
        return source.suffix
    return wanted or (".tif" if own in RAW_SUFFIXES else ".jpg" if own == ".jfif" else ".png")


def _candidates(source: Path, folder: Path, suffix: str) -> Iterator[Path]:
    yield folder / f"{source.stem}{suffix}"
    if source.suffix and suffix != source.suffix:
        yield folder / f"{source.stem}-{source.suffix[1:]}{suffix}"
    for number in itertools.count(2):
        yield folder / f"{source.stem}-{number}{suffix}"
