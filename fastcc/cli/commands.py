"""The `fastcc` group, and the two commands that take no files."""

import logging
import time
import warnings
from pathlib import Path
from typing import Any

import click

from ..errors import FastccError
from .learning import evaluate, train
from .photos import balance, estimate
from .terminal import printable


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        # Decoders remark on harmless quirks, without naming the file.
        for name in ("imagecodecs", "tifffile"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", module=r"PIL\.")
        try:
            return super().invoke(ctx)
        except FastccError as error:
            raise click.ClickException(printable(error)) from error


@click.group(
    cls=_Group,
    commands=[balance, estimate, evaluate, train],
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
    default="fastcc-demo.png",
    show_default=True,
)
def demo(output: Path) -> None:
    """Correct two simulated scenes, and draw the result."""
    from .demo import run

    run(output)


@commands.command()
def warmup() -> None:
    """Compile the kernels now, as when building a device image."""
    from ..warmup import warmup as compile_kernels

    start = time.perf_counter()
    compile_kernels()
    click.echo(f"The kernels are compiled ({time.perf_counter() - start:.1f} s).")
