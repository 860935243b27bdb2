"""Many files at once, on any `concurrent.futures` executor."""

import collections
import contextlib
import dataclasses
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from ...atomic import remove_partials
from ...colour.camera import Camera
from ...errors import FastccError
from ...frames.frame import check_encoding
from ...light import Light
from ...models import BUNDLED, ModelLike, load_model
from ..formats import PICTURE_SUFFIXES, WRITABLE
from ..writing import check_quality
from . import outputs
from .jobs import Estimating, Outcome, Writing, balance_file, estimate_file
from .listing import Entry, Paths, list_pictures
from .series import smoothed

# Tasks hold only names until they run, so this can be enough for a cluster and still cost no memory.
_QUEUED = 1024


class Batch:
    """The outcomes of a run, in the files' order. The work happens as they are iterated over."""

    def __init__(self, count: int, outcomes: Generator[Outcome, None, None]) -> None:
        self._count, self._outcomes = count, outcomes

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Outcome]:
        return self._outcomes

    def close(self) -> None:
        """Cancel the files that have not been started."""
        self._outcomes.close()


def estimate_files(
    paths: Paths,
    *,
    executor: Executor | None = None,
    recursive: bool = False,
    smooth: int = 1,
    **options: Any,
) -> list[Outcome]:
    """The light of each picture in these files and folders. A bad file's `Outcome` has an `error`.

    executor: runs the files; by default, a thread for each core.
    smooth: steady a numbered sequence over this many frames.
    options: `model`; `local`; one light for all, as `light`, `reference` or `card`; and those of `read`.
    """
    return list(start_estimating(paths, executor=executor, recursive=recursive, smooth=smooth, **options))


def balance_files(paths: Paths, output: str | os.PathLike[str], **options: Any) -> list[Outcome]:
    """Correct each picture into the folder `output`, or one picture into a file. Finished files are skipped.

    Takes the options of `estimate_files`, and:
    format: "jpg", "png" or "tif". By default each file keeps its own, and RAW becomes TIFF.
    quality: of JPEG output.
    compare: also write before-and-after pictures, in a subfolder.
    overwrite: allow replacing inputs, and files that were not made from them.
    """
    return list(start_balancing(paths, output, **options))


def start_estimating(
    paths: Paths,
    *,
    executor: Executor | None = None,
    recursive: bool = False,
    smooth: int = 1,
    **options: Any,
) -> Batch:
    """`estimate_files`, yielding each outcome as it is ready."""
    entries = list_pictures(paths, recursive)
    return Batch(len(entries), _estimated(entries, _estimating(entries, smooth, **options), smooth, executor))


def start_balancing(
    paths: Paths,
    output: str | os.PathLike[str],
    *,
    executor: Executor | None = None,
    recursive: bool = False,
    smooth: int = 1,
    format: str | None = None,
    quality: int = 95,
    compare: bool = False,
    overwrite: bool = False,
    **options: Any,
) -> Batch:
    """`balance_files`, yielding each outcome as it is ready."""
    check_quality(quality)
    entries = outputs.without_earlier_outputs(
        list_pictures(paths, recursive, Path(output).resolve()), Path(output)
    )
    estimating = _estimating(entries, smooth, **options)
    targets = _targets(entries, os.fspath(output), format, overwrite)
    if overwrite:
        _refuse_unrepeatable(
            targets, smooth, _reference(entries, options.get("reference"), options.get("card"))
        )
    remove_partials(targets.values())
    writing = Writing(quality, compare, overwrite, estimating.digest() + repr((quality, compare)).encode())

    def outcomes() -> Generator[Outcome, None, None]:
        lights = (
            {o.source: o.light for o in _estimated(entries, estimating, smooth, executor)}
            if smooth > 1
            else {}
        )

        def arguments(path: Path) -> tuple:
            own = dataclasses.replace(estimating, light=lights[path]) if lights else estimating
            return targets[path].absolute(), own, writing

        yield from _run(balance_file, entries, arguments, executor)

    return Batch(len(entries), outcomes())


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _estimating(
    entries: list[Entry],
    smooth: int,
    *,
    model: ModelLike = "default",
    local: bool = False,
    light: Light | ArrayLike | None = None,
    reference: str | os.PathLike[str] | None = None,
    card: Sequence[int] | None = None,
    encoding: str | None = None,
    black: ArrayLike | None = None,
    white: float | None = None,
    camera: Camera | None = None,
) -> Estimating:
    if not isinstance(smooth, int) or smooth < 1:
        raise FastccError(f"smooth must be a number of frames, at least 1; got {smooth!r}")
    source = _reference(entries, reference, card)
    if local + (smooth > 1) + (light is not None) + (source is not None) > 1:
        raise FastccError("choose one of local, smooth, light, and reference or card: each decides the light")
    load_model(model)
    # A worker may have another current folder.
    if isinstance(model, (str, os.PathLike)) and model not in BUNDLED:
        model = Path(model).absolute()
    if light is not None and not isinstance(light, Light):
        light = Light.from_rgb(light)
    estimating = Estimating(model, local, light, None, check_encoding(encoding), black, white, camera)
    return estimating if source is None else estimating.measured(source, card)


def _reference(entries: list[Entry], reference: str | os.PathLike[str] | None, card: Any) -> Path | None:
    if reference is not None:
        return Path(reference)
    return entries[0].path if entries and card is not None else None


def _targets(entries: list[Entry], output: str, format: str | None, overwrite: bool) -> dict[Path, Path]:
    suffix = None if format is None else f".{format.lower().lstrip('.')}"
    if suffix is not None and suffix not in WRITABLE:
        raise FastccError(f"cannot write the format {format!r}; use jpg, png or tif")
    place = Path(output)
    if place.is_dir() or output.endswith(("/", os.sep)) or place.suffix.lower() not in PICTURE_SUFFIXES:
        if place.exists() and not place.is_dir():
            raise FastccError(f"{place} is a file; name a folder for the output")
        return outputs.plan_targets(entries, place, suffix, overwrite)
    if len(entries) != 1:
        raise FastccError(f"{place} names one file, but there are {len(entries)} pictures; name a folder")
    if suffix is not None and WRITABLE[suffix] != WRITABLE.get(place.suffix.lower()):
        raise FastccError(f"{place} does not match the format {format!r}; give only one of them")
    return {entries[0].path: place}


def _refuse_unrepeatable(targets: dict[Path, Path], smooth: int, reference: Path | None) -> None:
    """A resumed run would take its light from files that are already corrected."""
    for source, target in targets.items():
        if (smooth > 1 and outputs.same_file(source, target)) or (
            reference and outputs.same_file(reference, target)
        ):
            raise FastccError(
                f"{target} decides other files' light, so it cannot be replaced; choose another output"
            )


def _estimated(
    entries: list[Entry], estimating: Estimating, smooth: int, executor: Executor | None
) -> Generator[Outcome, None, None]:
    outcomes = _run(estimate_file, entries, lambda _: (estimating,), executor)
    if smooth == 1:
        yield from outcomes
        return
    finished = list(outcomes)
    lights = smoothed({o.source: o.light for o in finished if isinstance(o.light, Light)}, smooth)
    yield from (outcome._replace(light=lights.get(outcome.source)) for outcome in finished)


def _run(
    job: Callable[..., Outcome],
    entries: Iterable[Entry],
    arguments: Callable[[Path], tuple],
    executor: Executor | None,
) -> Generator[Outcome, None, None]:
    pending: collections.deque[tuple[Entry, Future | None]] = collections.deque()
    with contextlib.nullcontext(executor) if executor else ThreadPoolExecutor(all_cores()) as pool:
        try:
            for entry in entries:
                future = (
                    None if entry.error else pool.submit(job, entry.path.absolute(), *arguments(entry.path))
                )
                pending.append((entry, future))
                if len(pending) >= _QUEUED:
                    yield _outcome(*pending.popleft())
            while pending:
                yield _outcome(*pending.popleft())
        finally:
            for _, future in pending:
                if future is not None:
                    future.cancel()


def _outcome(entry: Entry, future: Future | None) -> Outcome:
    try:
        outcome = Outcome(entry.path, error=entry.error) if future is None else future.result()
    # Such as a worker that died: the other files still go on.
    except Exception as error:
        outcome = Outcome(entry.path, error=f"{type(error).__name__}: {error}")
    return outcome._replace(source=entry.path, error=outcome.error and f"{entry.path}: {outcome.error}")
