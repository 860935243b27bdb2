"""Sidecars for files and folders."""

import contextlib
import dataclasses
import os
import stat
from collections import Counter
from collections.abc import Generator, Iterable
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ... import atomic
from ...colour.spaces import angular_error
from ...errors import FastccError
from ..batch.estimating import Estimating
from ..batch.listing import Entry, Paths, folded, list_pictures
from ..batch.options import LightOptions
from ..batch.outcomes import DONE, KEPT, Outcome, Run, skipping
from ..batch.pool import run_jobs
from ..batch.running import estimated
from ..codecs.raw import RawPhoto
from ..formats import RAW_SUFFIXES
from .editor import Sidecar, Sliders
from .lightroom import Packet
from .rawtherapee import Profile

EDITORS: dict[str, type[Sidecar]] = {"rawtherapee": Profile, "lightroom": Packet}
WRITTEN = "written"
# Sidecars with many brush strokes reach a few megabytes.
MAX_BYTES = 64 << 20
# A setting this many degrees from the light is worth a warning.
_OUT_OF_REACH = 1.0


class _Job(NamedTuple):
    editor: type[Sidecar]
    estimating: Estimating
    overwrite: bool
    dry_run: bool


def write_sidecars(paths: Paths, editor: str, **options: Any) -> list[Outcome]:
    """Put each RAW file's light in its sidecar for "rawtherapee" or "lightroom". All else there stays.

    Takes the options of `estimate_files`, but for `local`, and:
    strength: from 0, the camera's own white balance, to 1.
    overwrite: also replace a white balance that was set in the editor.
    dry_run: report all the same, but write nothing.

    >>> write_sidecars("missing.dng", "rawtherapee")[0].error
    'missing.dng: No such file or directory'
    """
    return list(start_sidecars(paths, editor, **options))


def start_sidecars(
    paths: Paths,
    editor: str,
    *,
    executor: Executor | None = None,
    recursive: bool = False,
    exclude: str | Iterable[str] = (),
    overwrite: bool = False,
    dry_run: bool = False,
    **options: Any,
) -> Run:
    """`write_sidecars`, yielding each outcome as it is ready."""
    if editor not in EDITORS:
        raise FastccError(f"unknown editor {editor!r}; use {' or '.join(EDITORS)}")
    choices, passed_over = LightOptions(**options), Counter[str]()
    if choices.local:
        raise FastccError("a sidecar holds one light for the whole picture, so it cannot be local")
    listed = list_pictures(paths, recursive, exclude, passed_over=passed_over)
    entries = _unshared([entry for entry in listed if _is_wanted(entry)], EDITORS[editor])
    passed_over.update(entry.path.suffix.lower() for entry in listed if not _is_wanted(entry))
    if listed and not entries:
        raise FastccError(
            "sidecars are for RAW files, and there are none; fastcc balance corrects the others"
        )
    job = _Job(EDITORS[editor], Estimating.of(choices, choices.references(entries)), overwrite, dry_run)
    if not dry_run:
        atomic.remove_partials({entry.path.parent for entry in entries})

    def outcomes() -> Generator[Outcome, None, None]:
        steadied = estimated(entries, job.estimating, executor) if choices.smooth > 1 else ()
        lights: dict[Path, Any] = {each.source: each.light for each in steadied}

        def arguments(path: Path) -> tuple:
            own = dataclasses.replace(job.estimating, light=lights[path]) if lights else job.estimating
            return (job._replace(estimating=own),)

        yield from run_jobs(_write, entries, arguments, executor)

    return Run(len(entries), outcomes(), passed_over)


def _is_wanted(entry: Entry) -> bool:
    return bool(entry.error) or entry.named or entry.path.suffix.lower() in RAW_SUFFIXES


def _unshared(entries: list[Entry], editor: type[Sidecar]) -> list[Entry]:
    """a.cr2 and a.dng would share a.xmp. It is the maker's file's, since a DNG can hold its own settings."""
    owners: dict[str, Path] = {}
    raws = [entry for entry in entries if not entry.error and entry.path.suffix.lower() in RAW_SUFFIXES]
    places = {entry.path: folded(os.path.realpath(editor.place(entry.path))) for entry in raws}
    for path in sorted(places, key=lambda path: path.suffix.lower() == ".dng"):
        owners.setdefault(places[path], path)
    return [
        entry._replace(error=f"its sidecar would also be that of {owner.name}; rename one of them")
        if (owner := owners.get(places.get(entry.path, ""), entry.path)) != entry.path
        else entry
        for entry in entries
    ]


def _write(source: Path, job: _Job) -> Outcome:
    photo = job.estimating.read(source)
    if not isinstance(photo, RawPhoto):
        raise FastccError("it holds no RGB sensor data, so it takes no sidecar; use fastcc balance")
    # An editor goes by the file's own matrix, even where that is no use for estimating.
    camera = photo.file.camera or photo.camera
    if camera is None:
        raise FastccError("its camera's colour matrix is unknown, and so is its temperature; give --matrix")
    light: Any = photo.weakened(job.estimating.find_light(photo), job.estimating.strength)
    if not light.valid:
        return Outcome(source, light, skipped=True, action="with no light", note="it shows no light")
    sliders, reached = job.editor.sliders_for(light.illuminant, camera)
    target = job.editor.place(source)
    if skipped := _store(source, target, sliders, job):
        return skipped
    miss = float(angular_error(reached, light.illuminant))
    note = f"its light is {miss:.0f}° beyond the editor's sliders, so it has the nearest setting"
    change = float(angular_error(light.illuminant / photo.as_shot, np.ones(3)))
    return Outcome(
        source, light, target, note=note if miss > _OUT_OF_REACH else None, action=WRITTEN, change=change
    )


def _store(source: Path, target: Path, sliders: Sliders, job: _Job) -> Outcome | None:
    """The outcome, if the sidecar is left as it is."""
    old = _content(target)
    try:
        sidecar = job.editor.first(source) if old is None else job.editor(old)
    except FastccError as error:
        raise FastccError(f"{target.name} is left as it is: {error}") from error
    held = sidecar.sliders()
    if held == sliders and old is not None:
        return skipping(source, target, DONE)
    if not (job.overwrite or sidecar.is_automatic() or (held and str(held) == sidecar.mark())):
        note = "its white balance was set in the editor, so it is kept; --overwrite replaces it"
        return skipping(source, target, KEPT, note)
    if not job.dry_run:
        with atomic.explained(target), atomic.staging(target) as staged:
            staged.write_bytes(sidecar.holding(sliders))
            if _content(target) != old or (old is None and not atomic.create(staged, target, source)):
                raise FastccError(f"{target.name} changed meanwhile; close the editor and run again")
            if old is not None:
                atomic.replace(staged, target)
        # People protect their RAW files from writing, but an editor must be able to save beside them.
        with contextlib.suppress(OSError):
            if old is None:
                target.chmod(target.stat().st_mode | stat.S_IWUSR)
    return None


def _content(path: Path) -> bytes | None:
    if not os.path.lexists(path):
        return None
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise FastccError(f"{path.name} is left as it is: it is not a file of at most {MAX_BYTES >> 20} MB")
    return path.read_bytes()
