"""`fastcc sidecar`."""

from typing import Any

import click

from .options import batch_options, dry_run_option, strength_option
from .photos import run_batch
from .summary import Summary


@click.command()
@click.option(
    "--for",
    "editor",
    required=True,
    type=click.Choice(["rawtherapee", "lightroom"], case_sensitive=False),
    help="The editor: NAME.EXT.pp3 for RawTherapee, NAME.xmp for Lightroom and Camera Raw.",
)
@batch_options
@strength_option
@click.option("--overwrite", is_flag=True, help="Also replace a white balance that was set in the editor.")
@dry_run_option
def sidecar(**options: Any) -> None:
    """Write each RAW file's light for an editor, beside the file."""
    from ..io.sidecars.writing import WRITTEN, start_sidecars

    summary = Summary(f"sidecars for {options['editor']}", options["dry_run"], WRITTEN)
    run_batch(start_sidecars, options, summary.show)
