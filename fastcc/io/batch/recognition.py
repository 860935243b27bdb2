"""Recognising earlier work by its content: among the inputs, and where the outputs go."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from . import stamps
from .kinds import format_of
from .listing import Entry, folded
from .outputs import file_key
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


def find_outputs(
    wanted: Mapping[Path, Path], existing: list[Path], settings: Mapping[Path, bytes], identities: Identities
) -> Iterator[tuple[Path, Path, Stamp | None]]:
    """Sources with their earlier outputs and the stamps in them. `wanted` is each one's first choice of name.

    An output under a name that no run would give it counts only if it is up to date, and comes with no stamp.
    """
    stems = {(path.parent, folded(path.stem)) for path in wanted.values()}
    found = {}
    for path in existing:
        likely = any(
            (path.parent, folded(stem)) in stems for stem in (path.stem, path.stem.rpartition("-")[0])
        )
        # A picture that was corrected in place is all that is left of its original.
        if (stamp := _stamp(path, thorough=likely)) and stamp.settings != stamps.IN_PLACE:
            found[path] = stamp
    index: defaultdict[tuple, list[Path]] = defaultdict(list)
    for path, stamp in reversed(found.items()):
        unnumbered = path.with_name(re.sub(r"-\d+$", "", path.stem) + path.suffix)
        for clue in (folded(path), (folded(unnumbered),), (stamp.settings, format_of(path.suffix))):
            index[stamp.source, clue].append(path)

    keys = {source: own for source, own in _keys(wanted, found.values(), identities).items() if own}
    clues: tuple[Callable[[Path, Path], object], ...] = (
        lambda _, path: folded(path),
        lambda source, path: folded(path.with_name(f"{source.stem}-{source.suffix[1:]}{path.suffix}")),
        lambda _, path: (folded(path),),
        lambda source, path: (settings[source], format_of(path.suffix)),
    )
    # Every source tries one clue before any tries the next, since two may be the same picture.
    for clue_of in clues:
        for source, key in [(source, key) for source, own in keys.items() for key in own]:
            matches = index.get((key, clue_of(source, wanted[source])))
            while matches and source in keys:
                if stamp := found.pop(path := matches.pop(), None):
                    del keys[source]
                    yield source, path, None if clue_of is clues[-1] else stamp


def is_made_from(stamp: Stamp, source: Path, identities: Identities) -> bool:
    return stamp.source in _keys([source], [stamp], identities)[source]


def find_copies(sources: Iterable[Path], existing: list[Path], identities: Identities) -> dict[Path, Path]:
    """For each source, a file among the outputs with the same bytes, as a gray picture's has."""
    ours = {source: _size(source) for source in sources}
    keys = {file_key(source) for source in ours}
    theirs = {path: _size(path) for path in existing if ours and file_key(path) not in keys}
    sizes = set(ours.values()) & set(theirs.values())
    known = identities.of(path for path, size in (ours | theirs).items() if size and size in sizes)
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
