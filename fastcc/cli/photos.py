"""`fastcc estimate` and `fastcc balance`."""

import contextlib
import csv
import gc
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from ..io.codecs.video_settings import PRESETS, Compression
from ..io.formats import VIDEO_MUXERS, WRITABLE
from .options import batch_options, chosen_executor, dry_run_option, strength_option, with_camera
from .summary import Summary, passed_over
from .terminal import above_bar, print_table, printable, progress, warn

if TYPE_CHECKING:
    from ..io.batch import Outcome

_MAP_CELLS = 8


@click.command()
@batch_options
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
@click.option("--csv", "as_csv", is_flag=True, help="Comma-separated values.")
def estimate(as_json: bool, as_csv: bool, **options: Any) -> None:
    """Print the light in each picture or clip."""
    from ..io.batch import start_estimating

    if as_json and as_csv:
        raise click.UsageError("give --json or --csv, not both")
    show = _print_json if as_json else _print_csv if as_csv else _print_rows
    run_batch(start_estimating, options | {"progress": True}, lambda outcomes: show(map(_record, outcomes)))


@click.command()
@click.option(
    "-o", "--output", required=True, type=click.Path(), help="A folder, or a file's name for one picture."
)
@batch_options
@strength_option
@click.option(
    "--format",
    type=click.Choice([suffix[1:] for suffix in (*WRITABLE, *VIDEO_MUXERS)], case_sensitive=False),
    help="Default: each file's own, 16-bit TIFF for RAW, and JPEG for HEIC.",
)
@click.option(
    "--quality",
    type=click.IntRange(1, 100),
    default=95,
    metavar="N",
    help="Of JPEG and AVIF output. Default: 95.",
)
@click.option(
    "--codec", metavar="ENCODER", help="Of video output, such as libx265. Default: the clip's kind."
)
@click.option("--crf", type=int, metavar="N", help="Of video output: lower is finer. Default: 18 for H.264.")
@click.option(
    "--preset",
    type=click.Choice(PRESETS),
    default=Compression.preset,
    metavar="SPEED",
    help=f"Of the video encoder, from ultrafast to veryslow. Default: {Compression.preset}.",
)
@click.option("--compare", is_flag=True, help="Also write before-and-after pictures, in a subfolder.")
@click.option(
    "--overwrite",
    is_flag=True,
    help="Allow replacing inputs, edited outputs, and files not made from the inputs.",
)
@dry_run_option
def balance(**options: Any) -> None:
    """Correct each picture or clip. Run it again to resume."""
    from ..io.batch import start_balancing

    summary = Summary(options["output"], options["dry_run"])
    run_batch(start_balancing, options | {"progress": True}, summary.show)


def run_batch(
    start: Callable[..., Any], options: dict[str, Any], show: Callable[[Iterator["Outcome"]], None]
) -> None:
    """Show the good outcomes, name the bad ones on stderr, and fail at the end if there were any."""
    failures = 0

    def good(outcomes: Iterable["Outcome"]) -> Iterator["Outcome"]:
        nonlocal failures
        for outcome in outcomes:
            if outcome.error or outcome.note:
                warn(outcome.error or f"{outcome.source}: {outcome.note}")
            failures += bool(outcome.error)
            if not outcome.error:
                yield outcome

    with chosen_executor(options.pop("jobs"), options.pop("scheduler")) as executor:
        with _lasting_objects():
            run = start(executor=executor, **with_camera(**options))
        with contextlib.closing(run):
            show(good(progress(run, "file")))
    if run.passed_over:
        warn(passed_over(run.passed_over))
    if failures:
        raise click.ClickException(f"{failures} of {len(run)} failed")


@contextlib.contextmanager
def _lasting_objects() -> Iterator[None]:
    """Numba's import makes many. Never scanning them saves a third of start-up."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


def _record(outcome: "Outcome") -> dict[str, Any]:
    found: Any = outcome.light
    light = getattr(found, "overall", found)
    record = {
        "file": str(outcome.source),
        "illuminant": light.illuminant.tolist(),
        "gains": light.gains.tolist(),
        "error": light.error,
        "cct": light.cct,
        "tint": light.tint,
        "valid": light.valid,
        "encoding": light.encoding,
    }
    shots: Any = outcome.shots
    if shots:
        record["shots"] = [
            {"start": start, "gains": getattr(mean, "overall", mean).gains.tolist()} for start, mean in shots
        ]
    return record if light is found else record | _map_summary(found)


def _map_summary(field: Any) -> dict[str, Any]:
    import numpy as np

    from ..colour.spaces import angular_error, to_rgb

    lights = to_rgb(np.moveaxis(field.uv, 0, -1))
    rows, columns = ((2 * np.arange(_MAP_CELLS) + 1) * size // (2 * _MAP_CELLS) for size in lights.shape[:2])
    return {
        "spread": float(angular_error(lights, field.overall.illuminant).mean()),
        "map": lights[np.ix_(rows, columns)].astype(float).round(4).tolist(),
    }


def _columns(record: dict[str, Any], digits: int) -> dict[str, Any]:
    numbers = (*record["illuminant"], *record["gains"][::2])
    names = ("r", "g", "b", "gain_r", "gain_b")
    return {
        "file": record["file"],
        **{name: f"{number:.{digits}f}" for name, number in zip(names, numbers, strict=True)},
        **{name: f"{record[name]:.1f}" for name in ("error", "spread") if name in record},
        "cct": "" if record["cct"] is None else round(record["cct"]),
        "valid": "yes" if record["valid"] else "no",
        "encoding": record["encoding"] or "",
        "tint": "" if record["tint"] is None else f"{record['tint']:.4f}",
    }


def _print_json(records: Iterator[dict[str, Any]]) -> None:
    for record in records:
        with above_bar():
            click.echo(json.dumps(record))


def _print_csv(records: Iterator[dict[str, Any]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    for index, record in enumerate(records):
        row = _columns(record, 6)
        # A spreadsheet runs a cell that starts with = + - or @. With ./ it is text, and still a path.
        name = printable(row["file"])
        row["file"] = f"./{name}" if name.startswith(("=", "+", "-", "@", " ")) else name
        with above_bar():
            writer.writerows([row.values()] if index else [row.keys(), row.values()])


def _print_rows(records: Iterator[dict[str, Any]]) -> None:
    if rows := [_columns(record, 3) for record in records]:
        print_table(list(rows[0]), [list(row.values()) for row in rows])
