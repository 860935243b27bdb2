"""Printing, in which a file's name is only ever text."""

import contextlib
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click


def printable(value: Any) -> str:
    """Control characters and undecodable bytes are spelled out, so that they cannot act on a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(value))


def warn(message: str) -> None:
    with above_bar():
        click.echo(printable(message), err=True)


def abandon_output() -> None:
    """Drop what cannot be written, which Python would otherwise try again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def progress(items: Iterable, unit: str) -> Iterable:
    """A bar on stderr, if that is a terminal."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, unit=unit, leave=False)


def above_bar() -> contextlib.AbstractContextManager:
    """For printing while a bar may be showing."""
    if not sys.stderr.isatty():
        return contextlib.nullcontext()
    from tqdm import tqdm

    return tqdm.external_write_mode()


def print_table(headers: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    from tabulate import tabulate

    cells = [[printable(cell) for cell in row] for row in rows]
    click.echo(
        tabulate(cells, headers, disable_numparse=True, colalign=["left"] + ["right"] * (len(headers) - 1))
    )
