"""Putting one output in its place, so that nothing is lost.

A file is replaced only if it is untouched and was made from this same picture, or if the user said so.
That is judged again at the last moment, since other programs and other runs may use the same folder.
"""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ... import atomic
from ...errors import FastccError
from . import stamps
from .outcomes import DONE, KEPT
from .stamps import Stamp

COMPARISONS = "before-after"
FREE, REPLACEABLE, FOREIGN = "free", "replaceable", "foreign"


class Target(NamedTuple):
    """Where a source's output goes.

    forced: what is there may be replaced, even if it is edited or was not made from the source.
    fixed: no other name will do.
    copy: a file there that has the source's very bytes.
    named: the user named the source, and so expects an output even if it needs no correction.
    """

    path: Path
    settings: bytes
    forced: bool = False
    fixed: bool = False
    copy: Path | None = None
    named: bool = False


class Output(NamedTuple):
    """What a job needs to write one file: `staged`, with `stamp` as a comment. It will become `path`."""

    path: Path
    staged: Path | None
    stamp: Stamp
    in_place: bool


def judge(path: Path, wanted: Stamp | None, forced: bool) -> str:
    """FREE or REPLACEABLE; or why `path` stays: DONE, KEPT or FOREIGN. A plain copy has no `wanted` stamp."""
    if not os.path.lexists(path):
        return FREE
    found = stamps.read_stamp(path)
    if found is None or wanted is None or found.source != wanted.source:
        return REPLACEABLE if forced else FOREIGN
    if found.settings == wanted.settings:
        return REPLACEABLE if forced and not stamps.is_untouched(path) else DONE
    return REPLACEABLE if forced or stamps.is_untouched(path) else KEPT


def settle(
    source: Path, target: Target, wanted: Stamp | None, staged: Path | None = None
) -> tuple[Path, str]:
    """The first name that is not another file's, and its verdict. `staged` is moved there if it may be."""
    spares = () if target.fixed else names_for(source, target.path.parent, target.path.suffix)
    for turn, path in enumerate(itertools.chain([target.path], spares)):
        verdict = judge(path, wanted, target.forced and turn == 0)
        with atomic.explained(path):
            while staged and verdict == FREE and not atomic.create(staged, path, source):
                verdict = judge(path, wanted, forced=False)
            if staged and verdict == REPLACEABLE:
                atomic.replace(staged, path, source)
        if verdict != FOREIGN:
            return path, verdict
    raise FastccError(f"{target.path} exists, and was not made from it; move that, or pass --overwrite")


@contextlib.contextmanager
def staging(path: Path) -> Iterator[Path]:
    """`atomic.staging` in a folder that may be new, with errors that name `path` itself."""
    with contextlib.ExitStack() as stack:
        with atomic.explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            staged = stack.enter_context(atomic.staging(path))
        try:
            yield staged
        except FastccError as error:
            error.args = (str(error).replace(str(staged), str(path)),)
            raise


def names_for(source: Path, folder: Path, suffix: str) -> Iterator[Path]:
    yield folder / f"{source.stem}{suffix}"
    if source.suffix and suffix != source.suffix:
        yield folder / f"{source.stem}-{source.suffix[1:]}{suffix}"
    for number in itertools.count(2):
        yield folder / f"{source.stem}-{number}{suffix}"


def same_file(first: Path, second: Path) -> bool:
    return file_key(first) == file_key(second)


def file_key(path: Path) -> tuple[int, int] | str:
    """The same for every name of one file."""
    with contextlib.suppress(OSError):
        if (status := path.stat()).st_ino:
            return status.st_dev, status.st_ino
    return os.path.realpath(path)
