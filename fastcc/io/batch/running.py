"""Many files at once, on any `concurrent.futures` executor."""

import dataclasses
import os
from collections import Counter
from collections.abc import Generator, Iterable
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...atomic import remove_partials
from ...errors import FastccError
from .. import head_start
from ..codecs.video_settings import Compression
from . import stamps
from .jobs import Writing, balance_file, estimate_file
from .kinds import CLIPS, KINDS, format_of, is_known, kind_of
from .listing import Entry, Paths, list_pictures, sequences
from .options import LightOptions
from .outcomes import Outcome, Run
from .outputs import COMPARISONS, Target, same_file
from .planning import Planner
from .pool import Identities, all_cores, run_jobs
from .recognition import sort_out_outputs

if TYPE_CHECKING:
    from .estimating import Estimating


def estimate_files(
    paths: Paths,
    *,
    executor: Executor | None = None,
    recursive: bool = False,
    exclude: str | Iterable[str] = (),
    **options: Any,
) -> list[Outcome]:
    """The light of each picture in these files and folders. A bad file's `Outcome` has an `error`.

    executor: runs the files; by default, a thread for each core.
    recursive: include subfolders.
    exclude: patterns of files and folders to leave out, such as "*.png".
    model, local: as for `estimate`, or `estimate_map` if `local`.
    region, mask: estimate only within (x, y, width, height), or where a picture file or array is white.
    smooth: steady a numbered sequence over this many frames.
    light; kelvin and tint; reference and card: ways to give one light for all.
    encoding, black, white, camera: as for `read`.

    >>> estimate_files("missing.jpg")[0].error
    'missing.jpg: No such file or directory'
    """
    return list(start_estimating(paths, executor=executor, recursive=recursive, exclude=exclude, **options))


def balance_files(paths: Paths, output: str | os.PathLike[str], **options: Any) -> list[Outcome]:
    """Correct each picture into the folder `output`, or one picture into a file. Finished files are skipped.

    Takes the options of `estimate_files`, and:
    strength: as for `balance`.
    format: such as "jpg". By default each file keeps its own, RAW becomes TIFF and HEIC becomes JPEG.
    quality: of JPEG and AVIF output.
    codec, crf, preset: of video output, as FFmpeg names them.
    compare: also write before-and-after pictures, in a subfolder.
    overwrite: allow replacing inputs, edited outputs, and files that were not made from the inputs.
    dry_run: report all the same, but write nothing.

    >>> balance_files("missing.jpg", "corrected", strength=0.7, dry_run=True)[0].error
    'missing.jpg: No such file or directory'
    """
    return list(start_balancing(paths, output, **options))


def start_estimating(
    paths: Paths,
    *,
    executor: Executor | None = None,
    recursive: bool = False,
    exclude: str | Iterable[str] = (),
    progress: bool = False,
    **options: Any,
) -> Run:
    """`estimate_files`, yielding each outcome as it is ready. `progress` shows a bar for each clip."""
    if "strength" in options:
        raise FastccError("strength is for correcting; an estimate has none")
    choices, passed_over = LightOptions(**options), Counter[str]()
    entries = list_pictures(paths, recursive, exclude, passed_over=passed_over)
    ahead = () if executor else (entry.path for entry in entries)
    estimating = _estimating(choices, choices.references(entries), ahead, progress)
    return Run(len(entries), estimated(entries, estimating, executor), passed_over)


def start_balancing(
    paths: Paths,
    output: str | os.PathLike[str],
    *,
    executor: Executor | None = None,
    recursive: bool = False,
    exclude: str | Iterable[str] = (),
    format: str | None = None,
    quality: int = 95,
    compare: bool = False,
    overwrite: bool = False,
    dry_run: bool = False,
    codec: str | None = None,
    crf: int | None = None,
    preset: str = Compression.preset,
    progress: bool = False,
    **options: Any,
) -> Run:
    """`balance_files`, yielding each outcome as it is ready."""
    choices, passed_over, identities = LightOptions(**options), Counter[str](), Identities(executor)
    listed = list_pictures(paths, recursive, exclude, Path(output), passed_over)
    entries, corrected = sort_out_outputs(listed, identities)
    passed_over["earlier output"] += len(listed) - len(entries)
    originals = [entry for entry in entries if not entry.error and entry.path not in corrected]
    references = choices.references(originals)

    common = stamps.digest(choices.digest(references) + repr((quality, compare)).encode())
    compression = Compression(codec, crf, preset)
    of_clips = stamps.digest(common + repr(compression).encode())
    settings = {entry.path: of_clips if kind_of(entry.path) is CLIPS else common for entry in entries}
    # A frame's light then depends on the others.
    for sequence in sequences(entry.path for entry in originals) if choices.smooth > 1 else ():
        frames = identities.of(sequence).values()
        settings |= dict.fromkeys(sequence, stamps.digest(common + b"".join(filter(None, frames))))
    planner = Planner((entry.path for entry in listed), settings, overwrite, identities)
    plan = _plan(planner, entries, corrected, os.fspath(output), format)
    targets = {source: target for source, target in plan.items() if isinstance(target, Target)}
    _refuse_unrepeatable(targets, choices.smooth, references)

    # A finished folder needs no model, no decoder and no Numba.
    ahead = () if executor else (entry.path for entry in entries if entry.path in targets)
    estimating = _estimating(choices, references, ahead, progress, quality) if targets else None
    if not dry_run:
        places = (step.path if isinstance(step, Target) else step.output for step in plan.values())
        folders = {path.parent for path in places if path}
        remove_partials(folders | {folder / COMPARISONS for folder in folders if compare})
    writing = Writing(quality, compare, overwrite, dry_run, compression)

    def outcomes() -> Generator[Outcome, None, None]:
        lights: dict[Path, Any] = {}
        if estimating and choices.smooth > 1:
            needed = {
                path for run in sequences(e.path for e in originals) if targets.keys() & run for path in run
            }
            frames = [entry for entry in originals if entry.path in needed]
            lights = {each.source: each.light for each in estimated(frames, estimating, executor)}

        def arguments(source: Path) -> tuple | Outcome:
            if isinstance(step := plan[source], Outcome):
                return step
            assert estimating is not None
            own = dataclasses.replace(estimating, light=lights[source]) if source in lights else estimating
            return (
                step._replace(path=step.path.absolute(), copy=step.copy and step.copy.absolute()),
                own,
                writing,
            )

        for outcome in run_jobs(balance_file, entries, arguments, executor):
            yield outcome._replace(output=outcome.output and outcome.output.absolute())

    return Run(len(entries), outcomes(), +passed_over)


def _estimating(
    options: LightOptions, references: list[Path], ahead: Iterable[Path], progress: bool, quality: int = 95
) -> "Estimating":
    head_start.begin(ahead, all_cores() - 1)
    from ..writing import check_quality
    from .estimating import Estimating

    check_quality(quality)
    return dataclasses.replace(Estimating.of(options, references), progress=progress)


def _plan(
    planner: Planner, entries: list[Entry], corrected: set[Path], output: str, format: str | None
) -> dict[Path, Target | Outcome]:
    suffix = None if format is None else f".{format.lower().lstrip('.')}"
    if suffix is not None and format_of(suffix) is None:
        known = ", ".join(name[1:] for kind in KINDS for name in kind.writable)
        raise FastccError(f"cannot write the format {format!r}; use one of {known}")
    place = Path(output)
    if place.is_dir() or output.endswith(("/", os.sep)) or not is_known(place):
        if place.exists() and not place.is_dir():
            raise FastccError(f"{place} is a file; name a folder for the output")
        return planner.to_folder([entry for entry in entries if not entry.error], corrected, place, suffix)
    if len(entries) != 1:
        raise FastccError(f"{place} names one file, but there are {len(entries)} pictures; name a folder")
    if suffix is not None and format_of(suffix) != format_of(place.suffix):
        raise FastccError(f"{place} does not match the format {format!r}; give only one of them")
    kind = kind_of(entries[0].path)
    if CLIPS in (kind, kind_of(place)) and place.suffix.lower() not in kind.writable:
        raise FastccError(f"cannot write {entries[0].path} as {place}; use one of {', '.join(kind.writable)}")
    return planner.to_file(entries[0].path, place)


def _refuse_unrepeatable(targets: dict[Path, Target], smooth: int, references: list[Path]) -> None:
    """A resumed run would take its light from files that are already corrected."""
    for source, target in targets.items():
        deciders = [*references, source] if smooth > 1 else references
        alone = len(targets) == 1 and same_file(source, target.path)
        if target.forced and not alone and any(same_file(path, target.path) for path in deciders):
            raise FastccError(
                f"{target.path} decides other files' light, so it cannot be replaced; choose another output"
            )


def estimated(
    entries: list[Entry], estimating: "Estimating", executor: Executor | None
) -> Generator[Outcome, None, None]:
    outcomes = run_jobs(estimate_file, entries, lambda _: (estimating,), executor)
    if estimating.smooth == 1:
        yield from outcomes
        return
    from .series import smoothed

    finished = {outcome.source: outcome for outcome in outcomes}
    lights = smoothed(finished, estimating.smooth, estimating.strength)
    yield from (
        each._replace(light=lights.get(path, each.light), cells=None) for path, each in finished.items()
    )
