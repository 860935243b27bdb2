"""The `fastcc` group, and the two commands that take no files."""

import itertools
import logging
import os
import sys
import warnings
from pathlib import Path
from typing import Any

import click

from ..errors import FastccError
from .learning import evaluate, train
from .options import keep_existing, overwrite_option
from .photos import balance, estimate
from .sidecars import sidecar
from .terminal import abandon_output, printable


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        # Decoders remark on harmless quirks, without naming the file.
        for name in ("imagecodecs", "tifffile"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", module=r"PIL\.")
        try:
            try:
                return super().invoke(ctx)
            finally:
                # A full disk may show only now.
                sys.stdout.flush()
        except FastccError as error:
            raise click.ClickException(printable(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            abandon_output()
            cause = f"{error.filename or 'cannot write the output'}: {error.strerror or error}"
            raise click.ClickException(printable(cause)) from error


@click.group(
    cls=_Group,
    commands=[balance, estimate, evaluate, sidecar, train],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="fastcc")
def commands() -> None:
    """Automatic white balance: estimate the colour of the light, and correct for it."""


@commands.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Default: fastcc-demo.png, or the next free name.",
)
@overwrite_option
def demo(output: Path | None, overwrite: bool) -> None:
    """Correct two simulated scenes, and draw the result."""
    from .demo import run

    if output is None:
        names = (Path(f"fastcc-demo{f'-{n}' if n > 1 else ''}.png") for n in itertools.count(1))
        output = next(name for name in names if overwrite or not os.path.lexists(name))
    keep_existing(output, overwrite)
    run(output)


@commands.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def warmup(arguments: tuple[str, ...]) -> None:
    """Compile the kernels now, as when building a device image."""
    from .warming import run

    run(arguments)
