"""Choosing each source's output, and recognising finished work by its content."""

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from . import stamps
from .kinds import format_of, is_known, kind_of
from .listing import Entry, folded
from .outcomes import ALREADY_CORRECTED, DONE, KEPT, Outcome, skipping
from .outputs import Target, file_key, names_for, same_file
from .pool import Identities
from .stamps import Stamp


def sort_out_outputs(entries: list[Entry], identities: Identities) -> tuple[list[Entry], set[Path]]:
    """The entries but for earlier outputs of others among them; and those left that are already corrected."""
    paths = [entry.path for entry in entries if not entry.error]
    found = {path: stamp for path in paths if (stamp := _stamp(path, thorough=False))}
    made = {path: stamp for path, stamp in found.items() if stamp.settings != stamps.IN_PLACE}
    originals = defaultdict(list)
    for path, keys in _keys([path for path in paths if path not in found], made.values(), identities).items():
        for key in keys:
            originals[key].append(path)
    for path in found.keys() - made.keys():
        originals[found[path].source].append(path)
    earlier = {path for path, stamp in made.items() if stamp.source in originals}

    # In a folder of outputs, a missing one's name marks a plain copy, or an edit that dropped the stamp.
    homes = {key: dict.fromkeys(path.parent for path in sources) for key, sources in originals.items()}
    origins, stems = defaultdict(set), {(path.parent, path.stem) for path in paths if path not in found}
    for path in earlier:
        if path.parent not in (home := homes[made[path].source]):
            origins[path.parent].add(next(iter(home)))
    present = {(path.parent, originals[made[path].source][0].stem) for path in earlier}
    for path, subfolder, _, _ in entries:
        missing = subfolder.parts and (path.parent, path.stem) not in present
        if missing and any((folder, path.stem) in stems for folder in origins.get(path.parent, ())):
            earlier.add(path)
    return [entry for entry in entries if entry.path not in earlier], set(found) - earlier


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
        if stamp and stamp.source in _keys([source], [stamp], self._identities)[source]:
            self._own(source, path, stamp)
        else:
            copy = self._copies([source], [path]).get(source)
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
        self._recognise(wanted, existing)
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

    def _own(self, source: Path, path: Path, stamp: Stamp) -> None:
        """`path` was made from `source`. The job sees whether it has been edited since."""
        self._taken.add(folded(path))
        settings = self._settings[source]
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

    def _recognise(self, wanted: dict[Path, Path], existing: list[Path]) -> None:
        """Find earlier outputs: under a name that this run could give them, or else up to date under any."""
        stems = {(path.parent, folded(path.stem)) for path in wanted.values()}
        found = {}
        for path in existing:
            likely = any(
                (path.parent, folded(stem)) in stems for stem in (path.stem, path.stem.rpartition("-")[0])
            )
            # A picture that was corrected in place is all that is left of its original.
            if (stamp := _stamp(path, thorough=likely)) and stamp.settings != stamps.IN_PLACE:
                found[path] = stamp
        keys = _keys(wanted, found.values(), self._identities)
        index: defaultdict[tuple, list[Path]] = defaultdict(list)
        for path, stamp in reversed(found.items()):
            index["name", stamp.source, folded(path)].append(path)
            index[
                "numbered",
                stamp.source,
                folded(path.with_name(re.sub(r"-\d+$", "", path.stem) + path.suffix)),
            ].append(path)
            index["settings", stamp.source, (stamp.settings, format_of(path.suffix))].append(path)

        def clues(source: Path, path: Path) -> Iterator[tuple]:
            yield "name", folded(path)
            yield "name", folded(path.with_name(f"{source.stem}-{source.suffix[1:]}{path.suffix}"))
            yield "numbered", folded(path)
            yield "settings", (self._settings[source], format_of(path.suffix))

        # Every source tries one clue before any tries the next, since two may be the same picture.
        searches = {source: list(clues(source, path)) for source, path in wanted.items() if keys[source]}
        for turn in range(4):
            for source, (way, clue) in ((source, steps[turn]) for source, steps in searches.items()):
                for matches in (index.get((way, key, clue)) for key in keys[source]):
                    while matches and source not in self._plan:
                        if not (stamp := found.pop(path := matches.pop(), None)):
                            continue
                        if way == "settings":
                            self._taken.add(folded(path))
                            self._plan[source] = skipping(source, path, DONE)
                        else:
                            self._own(source, path, stamp)

    def _name(self, wanted: dict[Path, Path], existing: list[Path], entries: list[Entry]) -> None:
        """A name for each new output: its source's stem if that is free."""
        present = {folded(path) for path in existing}
        copies = self._copies(wanted, existing)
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

    def _copies(self, sources: Iterable[Path], existing: list[Path]) -> dict[Path, Path]:
        """For each source, a file among the outputs with the same bytes, as a gray picture's has."""
        ours = {source: _size(source) for source in sources}
        keys = {file_key(source) for source in ours}
        theirs = {path: _size(path) for path in existing if ours and file_key(path) not in keys}
        sizes = set(ours.values()) & set(theirs.values())
        known = self._identities.of(path for path, size in (ours | theirs).items() if size and size in sizes)
        files = defaultdict(list)
        for path in theirs:
            if known.get(path):
                files[known[path]].append(path)
        return {source: files[known[source]].pop() for source in ours if files.get(known.get(source))}


def _keys(sources: Iterable[Path], found: Iterable[Stamp], identities: Identities) -> dict[Path, list[bytes]]:
    """What each source would be called in these stamps. It is read only if one of them has its size."""
    sizes = {stamp.source_size for stamp in found}
    keys: dict[Path, list[bytes]] = {source: [] for source in sources}
    for source, identity in identities.of(s for s in keys if sizes and _size(s) in sizes).items():
        keys[source] += [identity] if identity else []
    for source in keys if None in sizes else ():
        with contextlib.suppress(OSError):
            keys[source].append(stamps.size_and_date(source.stat()))
    return keys


def _stamp(path: Path, thorough: bool) -> Stamp | None:
    return stamps.read_stamp(path, thorough) if format_of(path.suffix) else None


def _size(path: Path) -> int:
    with contextlib.suppress(OSError):
        return path.stat().st_size
    return 0


def _files(folder: Path) -> list[Path]:
    with contextlib.suppress(OSError):
        return [path for name in sorted(os.listdir(folder)) if is_known(path := folder / name)]  # noqa: PTH208
    return []
