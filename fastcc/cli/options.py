"""Options that several commands share."""

import contextlib
import os
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import click

from ..errors import FastccError
from .terminal import warn

_WATCH_SECONDS = 2


class Numbers(click.ParamType):
    """Numbers separated by commas, of one of the allowed counts."""

    name = "numbers"

    def __init__(self, *counts: int) -> None:
        self._counts = counts

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[float, ...]:
        with contextlib.suppress(ValueError):
            numbers = (
                tuple(map(float, re.split(r"[,\s]+", value.strip()))) if isinstance(value, str) else value
            )
            if len(numbers) in self._counts:
                return numbers
        return self.fail(
            f"give {' or '.join(map(str, self._counts))} numbers separated by commas; got {value!r}",
            param,
            ctx,
        )


def _together(*decorators: Callable) -> Callable:
    def apply(command: Callable) -> Callable:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


overwrite_option = click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")
strength_option = click.option(
    "--strength",
    type=click.FloatRange(0, 2),
    default=1.0,
    help="How much of the cast to remove. Default: 1.",
)
dry_run_option = click.option(
    "-n", "--dry-run", is_flag=True, help="Say what would be done, and write nothing."
)

frame_options = _together(
    click.option(
        "--encoding",
        type=click.Choice(["camera", "srgb", "linear"], case_sensitive=False),
        help="What the pixels are, in place of what a file says: sensor RGB, sRGB or linear sRGB.",
    ),
    click.option("--black", type=Numbers(1, 3), metavar="N|R,G,B", help="Black level, in counts."),
    click.option("--white", type=float, metavar="N", help="White level, in counts."),
    click.option("--tuning", type=click.Path(), help="The camera's libcamera tuning file."),
    click.option(
        "--matrix",
        type=Numbers(9),
        metavar="9 NUMBERS",
        help="The camera's XYZ-to-camera matrix (D65), by rows.",
    ),
)

batch_options = _together(
    click.argument("paths", nargs=-1, required=True, metavar="FILE_OR_FOLDER..."),
    click.option("-m", "--model", default="default", help="A bundled name or a model file."),
    click.option("--local", is_flag=True, help="A light for each part of the picture, for mixed light."),
    click.option("--reference", type=click.Path(), help="Use this file's light for every file."),
    click.option(
        "--card",
        type=Numbers(4),
        metavar="X,Y,W,H",
        help="Use the light on this gray card, in the reference or else the first file, for every file.",
    ),
    click.option("--light", type=Numbers(3), metavar="R,G,B", help="Use this linear light for every file."),
    click.option("--kelvin", type=float, metavar="K", help="Use a light of this temperature for every file."),
    click.option(
        "--tint", type=float, metavar="DUV", help="That light's tint: positive is green, as in estimate."
    ),
    click.option(
        "--region", type=Numbers(4), metavar="X,Y,W,H", help="Estimate from this part of each picture."
    ),
    click.option("--mask", type=click.Path(), help="Estimate from where this picture is white."),
    click.option(
        "--smooth",
        type=click.IntRange(1),
        default=1,
        metavar="FRAMES",
        help="Steady a numbered sequence over this many frames. A clip's default is 120.",
    ),
    frame_options,
    click.option("-r", "--recursive", is_flag=True, help="Include subfolders."),
    click.option(
        "--exclude",
        multiple=True,
        metavar="PATTERN",
        help="Leave out such files or folders, as in '*.png'. Repeat it for more.",
    ),
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(1),
        metavar="N",
        help="Files at a time. Default: one for each core.",
    ),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, whose workers see the same paths."
    ),
)


def with_camera(tuning: str | None, matrix: tuple[float, ...] | None, **others: Any) -> dict[str, Any]:
    """A command's options, with the two ways to give a camera turned into `camera`."""
    if not (tuning or matrix):
        return {**others, "camera": None}
    from ..colour.camera import Camera

    if tuning and matrix:
        raise FastccError("give --tuning or --matrix, not both")
    camera = Camera([matrix[:3], matrix[3:6], matrix[6:]]) if matrix else None
    return {**others, "camera": Camera.from_tuning_file(tuning) if tuning else camera}


@contextlib.contextmanager
def chosen_executor(jobs: int | None, scheduler: str | None) -> Iterator[Executor | None]:
    if scheduler is None:
        with ThreadPoolExecutor(jobs) if jobs else contextlib.nullcontext() as pool:
            yield pool
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise FastccError('--scheduler needs Dask: pip install "dask[distributed]"') from error
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FastccError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client, _watching_workers(client, scheduler):
        # Not pure: a file may have changed since the cluster last saw its name.
        yield client.get_executor(pure=False)


@contextlib.contextmanager
def _watching_workers(client: Any, scheduler: str) -> Iterator[None]:
    """Say whenever a cluster is left with no workers. Some start them on demand, so the run waits."""
    finished = threading.Event()

    def watch() -> None:
        had_workers = True
        # The jobs report a scheduler that is lost.
        with contextlib.suppress(Exception):
            while True:
                has_workers = bool(client.nthreads())
                if had_workers and not has_workers:
                    warn(f"The Dask cluster at {scheduler} has no workers. Waiting for one; Ctrl-C stops.")
                had_workers = has_workers
                if finished.wait(_WATCH_SECONDS):
                    return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def keep_existing(path: Path, overwrite: bool) -> None:
    """For a command that writes one file, before its work."""
    if os.path.lexists(path) and not overwrite:
        raise FastccError(f"{path} exists; choose another name, or pass --overwrite")
