"""`fastcc train` and `fastcc evaluate`."""

import ast
import json
import os
from pathlib import Path
from typing import Any

import click

from ..models.registry import TRAINABLE
from .options import frame_options, keep_existing, overwrite_option, with_camera
from .terminal import print_table, printable, progress, warn


def _settings(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"write NAME=VALUE; got {pair!r}")
        try:
            settings[name.replace("-", "_")] = ast.literal_eval(
                {"true": "True", "false": "False"}.get(text, text)
            )
        except (ValueError, SyntaxError):
            settings[name.replace("-", "_")] = text
    return settings


def _check_output(path: Path, suffixes: tuple[str, ...], overwrite: bool) -> None:
    """Before the long part. The suffix keeps a slip from replacing the labels or an image."""
    if path.suffix.lower() not in suffixes:
        raise click.UsageError(f"the name {printable(path)} should end in {suffixes[0]}")
    if not os.access(path.parent, os.W_OK):
        raise click.UsageError(
            f"cannot write in {printable(path.parent)}; create it, or choose another folder"
        )
    keep_existing(path, overwrite)


_FILE = click.Path(dir_okay=False, path_type=Path)
_folder = click.argument("folder", type=click.Path(exists=True, file_okay=False))
_set = click.option(
    "--set", "settings", multiple=True, callback=_settings, metavar="NAME=VALUE", help="A training setting."
)


@click.command()
@_folder
@click.option("-o", "--output", required=True, type=_FILE, help="The model file to write, NAME.npz.")
@click.option("--method", default="default", help=f"One of {', '.join(TRAINABLE)}.")
@_set
@click.option(
    "--validate/--no-validate",
    default=True,
    help="Measure held-out error, by training once more for each fold.",
)
@overwrite_option
@frame_options
def train(
    folder: str,
    output: Path,
    method: str,
    settings: dict[str, Any],
    validate: bool,
    overwrite: bool,
    **options: Any,
) -> None:
    """Learn a camera from a folder of labelled images."""
    from .. import training
    from . import scoring

    _check_output(output, (".npz",), overwrite)
    data = training.load_dataset(folder, **with_camera(**options))
    training.train(data, method, **settings).save(output)
    click.echo(printable(f"Trained {method} on {len(data)} images: {output}"))
    if not validate:
        return
    if len(data) < 3:
        warn("There are too few images to hold any out, so the model's error is unknown.")
        return
    results = [scoring.cross_validated(data, method, settings)]
    results += [scoring.of_model(data, name) for name in dict.fromkeys((method, "default"))]
    print_table(*scoring.table(results))


@click.command()
@_folder
@click.option(
    "-m", "--model", "models", multiple=True, help="A bundled name or a model file. Repeat it to compare."
)
@click.option(
    "--cross-validate", multiple=True, metavar="METHOD", help="Train this method, holding out each fold."
)
@click.option(
    "--leave-camera-out", multiple=True, metavar="METHOD", help="Train this method, holding out each camera."
)
@_set
@click.option("--report", type=_FILE, help="Write a self-contained page, NAME.html.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
@overwrite_option
@frame_options
def evaluate(
    folder: str,
    models: tuple[str, ...],
    cross_validate: tuple[str, ...],
    leave_camera_out: tuple[str, ...],
    settings: dict[str, Any],
    report: Path | None,
    as_json: bool,
    overwrite: bool,
    **options: Any,
) -> None:
    """Compare models on a folder of labelled images."""
    from ..models import load_model
    from ..training import load_dataset
    from . import scoring

    if report:
        _check_output(report, (".html", ".htm"), overwrite)
    if settings and not (cross_validate or leave_camera_out):
        raise click.UsageError("--set is for training: add --cross-validate or --leave-camera-out")
    if not (models or cross_validate or leave_camera_out):
        models = ("default", "ffcc", "gray-world")
    for model in models:
        load_model(model)
    data = load_dataset(folder, **with_camera(**options))
    if leave_camera_out and len(set(data.cameras or ())) < 2:
        raise click.UsageError("--leave-camera-out needs a camera column with at least two cameras")

    results = [scoring.of_model(data, model) for model in progress(models, "model")]
    trainings = [(method, False) for method in cross_validate] + [
        (method, True) for method in leave_camera_out
    ]
    results += [
        scoring.cross_validated(data, m, settings, by_camera)
        for m, by_camera in progress(trainings, "method")
    ]
    if as_json:
        for result in results:
            click.echo(json.dumps(result.record()))
    else:
        print_table(*scoring.table(results))
    if report:
        from .report import write_report

        write_report(report, data, results)
