"""Choosing each source's output."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from . import stamps
from .kinds import is_known, kind_of
from .listing import Entry, folded
from .outcomes import ALREADY_CORRECTED, DONE, KEPT, Outcome, skipping
from .outputs import Target, file_key, names_for, same_file
from .pool import Identities
from .recognition import find_copies, find_outputs, is_made_from
from .stamps import Stamp


class Planner:
    """Gives each source a `Target`, or an `Outcome` if there is nothing to do.

    `listed` are all the files that were found as input. None is ever replaced by another's output.
    """

    def __init__(
        self, listed: Iterable[Path], settings: Mapping[Path, bytes], overwrite: bool, identities: Identities
    ) -> None:
        self._listed = {file_key(path) for path in listed}
        self._settings, self._overwrite, self._identities = settings, overwrite, identities
        self._plan: dict[Path, Target | Outcome] = {}
        self._taken: set[str] = set()

    def to_file(self, source: Path, path: Path) -> dict[Path, Target | Outcome]:
        if same_file(source, path):
            self._in_place(source, path, corrected=stamps.read_stamp(source) is not None)
            return self._plan
        stamp = stamps.read_stamp(path)
        if stamp and is_made_from(stamp, source, self._identities):
            self._own(source, path, stamp)
        else:
            copy = find_copies([source], [path], self._identities).get(source)
            self._plan[source] = Target(path, self._settings[source], self._overwrite, True, copy, True)
        return self._plan

    def to_folder(
        self, entries: list[Entry], corrected: set[Path], folder: Path, suffix: str | None
    ) -> dict[Path, Target | Outcome]:
        wanted: dict[Path, Path] = {}
        for source, subfolder, _, named in entries:
            path = folder / subfolder / f"{source.stem}{kind_of(source).output_suffix(source, suffix)}"
            if same_file(source, path):
                self._in_place(source, path, source in corrected)
            elif source in corrected and not named:
                self._plan[source] = skipping(source, source, ALREADY_CORRECTED)
            else:
                wanted[source] = path
        places = {path.parent for path in wanted.values()}
        # A subfolder of the input may have had another name.
        for depth in {len(place.relative_to(folder).parts) for place in places} - {0}:
            places.update(folder.glob("/".join(["[!.]*"] * depth)))
        existing = [path for place in sorted(places) for path in _files(place)]
        for source, path, stamp in find_outputs(wanted, existing, self._settings, self._identities):
            self._own(source, path, stamp)
        self._name({s: path for s, path in wanted.items() if s not in self._plan}, existing, entries)
        return self._plan

    def _in_place(self, source: Path, path: Path, corrected: bool) -> None:
        self._taken.add(folded(path))
        if corrected:
            self._plan[source] = skipping(source, path, DONE)
        elif self._overwrite:
            self._plan[source] = Target(path, self._settings[source], forced=True, fixed=True)
        else:
            error = "its output would replace it; choose another output, or pass --overwrite"
            self._plan[source] = Outcome(source, error=error)

    def _own(self, source: Path, path: Path, stamp: Stamp | None) -> None:
        """`path` was made from `source`. The job sees whether it has been edited since."""
        self._taken.add(folded(path))
        settings = self._settings[source]
        if stamp is None:
            self._plan[source] = skipping(source, path, DONE)
            return
        # Resuming in place needs `overwrite` too, and must not undo the edits beside the sources.
        forced = self._overwrite and not (
            stamp.settings == settings and same_file(source.parent, path.parent)
        )
        if not forced and stamp.settings == settings:
            self._plan[source] = skipping(source, path, DONE)
        elif not forced and not stamp.seal:
            note = f"{path} is from fastcc 0.1.0 and may be edited, so it is kept; --overwrite makes it again"
            self._plan[source] = skipping(source, path, KEPT, note)
        else:
            self._plan[source] = Target(path, settings, forced)

    def _name(self, wanted: dict[Path, Path], existing: list[Path], entries: list[Entry]) -> None:
        """A name for each new output: its source's stem if that is free."""
        present = {folded(path) for path in existing}
        copies = find_copies(wanted, existing, self._identities)
        named = {entry.path for entry in entries if entry.named}
        # Files of one name share a search, so that it does not start again for each.
        searches: dict[tuple, Iterator[Path]] = {}
        # Files that keep their whole name choose first, so that a.CR2 never takes a.JPG's.
        for source, first in sorted(wanted.items(), key=lambda pair: pair[0].suffix != pair[1].suffix):
            # Beside the source, any other file is likely an original too.
            may_replace = self._overwrite and not same_file(source.parent, first.parent)
            names = searches.setdefault((source.name, first), names_for(source, first.parent, first.suffix))
            for path in names:
                forced = folded(path) in present
                if folded(path) in self._taken:
                    continue
                if not forced or (may_replace and path == first and file_key(path) not in self._listed):
                    break
            self._taken.add(folded(path))
            self._plan[source] = Target(
                path, self._settings[source], forced, False, copies.get(source), source in named
            )


def _files(folder: Path) -> list[Path]:
    with contextlib.suppress(OSError):
        return [path for name in sorted(os.listdir(folder)) if is_known(path := folder / name)]  # noqa: PTH208
    return []
