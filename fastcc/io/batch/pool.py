"""Running a job on each file, on any `concurrent.futures` executor."""

import collections
import contextlib
import contextvars
import os
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path

from ...errors import FastccError
from .. import head_start
from . import stamps
from .listing import Entry
from .outcomes import Outcome

# Tasks hold only names until they run, so this can be enough for a cluster and still cost no memory.
_QUEUED = 1024


class _Abandoned(threading.Event):
    """Set when a run ends. A worker in another process gets one that never is."""

    def __reduce__(self) -> tuple:
        return _Abandoned, ()


_abandoned = contextvars.ContextVar[_Abandoned]("abandoned")


def stop_if_abandoned() -> None:
    """A long job calls this often, since Ctrl-C does not reach a thread."""
    if _abandoned.get().is_set():
        raise FastccError("the run was stopped")


def run_jobs(
    job: Callable[..., Outcome],
    entries: Iterable[Entry],
    arguments: Callable[[Path], tuple | Outcome],
    executor: Executor | None,
) -> Generator[Outcome, None, None]:
    """`job(path, *arguments(path))` for each, in order. Where `arguments` gives an outcome, no job runs."""
    pending: collections.deque[tuple[Path, Future | Outcome]] = collections.deque()
    abandoned = _Abandoned()
    with _or_threads(executor) as pool:
        try:
            for path, _, error, _ in entries:
                given = Outcome(path, error=error) if error else arguments(path)
                if isinstance(given, Outcome):
                    pending.append((path, given))
                else:
                    pending.append((path, pool.submit(_guarded, abandoned, job, path.absolute(), *given)))
                if len(pending) >= _QUEUED:
                    yield _outcome(*pending.popleft())
            while pending:
                yield _outcome(*pending.popleft())
        finally:
            abandoned.set()
            head_start.end()
            for _, future in pending:
                if isinstance(future, Future):
                    future.cancel()


class Identities:
    """`stamps.identify` for many files, each read once and by the workers. None if it cannot be read."""

    def __init__(self, executor: Executor | None) -> None:
        self._executor = executor
        self._known: dict[Path, bytes | None] = {}

    def of(self, paths: Iterable[Path]) -> dict[Path, bytes | None]:
        wanted = dict.fromkeys(paths)
        if new := [path for path in wanted if path not in self._known]:
            with _or_threads(self._executor) as pool:
                self._known.update(zip(new, pool.map(_identity, [p.absolute() for p in new]), strict=True))
        return {path: self._known[path] for path in wanted}


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _or_threads(executor: Executor | None) -> contextlib.AbstractContextManager[Executor]:
    return contextlib.nullcontext(executor) if executor else ThreadPoolExecutor(all_cores())


def _identity(path: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        if path.is_file():
            return stamps.identify(path)
    return None


def _guarded(abandoned: _Abandoned, job: Callable[..., Outcome], source: Path, *arguments: object) -> Outcome:
    _abandoned.set(abandoned)
    try:
        return job(source, *arguments)
    except FastccError as error:
        return Outcome(source, error=str(error).removeprefix(f"{source}: "))
    except MemoryError:
        return Outcome(source, error="there is not enough memory; use fewer jobs")
    except OSError as error:
        other = f"{error.filename}: " if error.filename and error.filename != str(source) else ""
        return Outcome(source, error=f"{other}{error.strerror or error}")


def _outcome(path: Path, result: Future | Outcome) -> Outcome:
    try:
        outcome = result if isinstance(result, Outcome) else result.result()
    # Such as a worker that died: the other files still go on.
    except Exception as error:
        outcome = Outcome(path, error=f"{type(error).__name__}: {error}")
    return outcome._replace(source=path, error=outcome.error and f"{path}: {outcome.error}")
