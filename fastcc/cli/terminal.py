"""Printing, in which a file's name is only ever text."""

from collections.abc import Iterable, Sequence
from typing import Any

import click


def printable(value: Any) -> str:
    """Control characters and undecodable bytes are spelled out, so that they cannot act on a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(value))


def warn(message: str) -> None:
    click.echo(printable(message), err=True)


def progress(items: Iterable, unit: str) -> Any:
    """A bar on stderr, if that is a terminal."""
    from tqdm import tqdm

    return tqdm(items, unit=unit, disable=None, leave=False)


def print_table(headers: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    from tabulate import tabulate

    cells = [[printable(cell) for cell in row] for row in rows]
    click.echo(
        tabulate(cells, headers, disable_numparse=True, colalign=["left"] + ["right"] * (len(headers) - 1))
    )
