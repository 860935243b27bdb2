"""Writing a file so that it is either whole or untouched."""

import contextlib
import os
import stat
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from .errors import FastccError


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a new file that takes the place of `path` once the block ends without error."""
    target = Path(os.path.realpath(path))
    partial = target.parent / f"{_partial_prefix(target)}-{os.urandom(6).hex()}.partial"
    try:
        old_mode = target.stat().st_mode if target.exists() else None
        if old_mode is not None and not stat.S_ISREG(old_mode):
            raise FastccError(f"cannot write {path}: it is a folder or a device; name a file")
        with partial.open("x+b") as file:
            if old_mode is not None:
                # Some file systems, such as a memory card's, have no permissions to keep.
                with contextlib.suppress(OSError):
                    partial.chmod(stat.S_IMODE(old_mode))
            yield file
            if old_mode is not None:
                # Otherwise a power cut could lose the old file and the new one.
                file.flush()
                os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise FastccError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def remove_partials(targets: Iterable[Path]) -> None:
    """Delete what a killed process left of its attempts at these files."""
    prefixes: dict[Path, set[str]] = {}
    for target in targets:
        prefixes.setdefault(target.parent, set()).add(_partial_prefix(target))
    for folder, known in prefixes.items():
        for partial in folder.glob(".fastcc-*.partial"):
            if partial.name.rpartition("-")[0] in known:
                with contextlib.suppress(OSError):
                    partial.unlink()


def _partial_prefix(target: Path) -> str:
    return f".fastcc-{zlib.crc32(os.fsencode(target.name)):08x}"
