"""The folders that hold compiled code, and whose code in them is believed."""

import contextlib
import os
import stat
import sys
import uuid
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = Path(sys.modules["fastcc"].__path__[0])


def folders() -> list[Path]:
    """All are searched, and the first that is writable is written."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    # Not inside the package: pip would leave that folder behind, for Python to import as an empty fastcc.
    beside_package = _PACKAGE.with_name("fastcc.cache")
    # With no home folder this is a relative path that starts with a literal "~".
    own = Path(_user_cache(), "fastcc")
    return [
        *([Path(chosen, "fastcc")] if chosen else []),
        beside_package,
        *([own] if own.is_absolute() else []),
    ]


def can_store() -> bool:
    return any(_prepare(folder) for folder in folders())


def read(path: Path) -> bytes | None:
    """A file's contents, unless it is missing or another user could have written it: they will be run."""
    with contextlib.suppress(OSError):
        if _is_trusted(path.parent.stat()):
            with open(path, "rb", opener=_open_unless_link) as file:
                if _is_trusted(os.fstat(file.fileno())):
                    return file.read()
    return None


def write(name: str, contents: bytes, candidates: Iterable[Path]) -> Path | None:
    """Write a whole file to the first folder that takes it, and return that folder."""
    for folder in filter(_prepare, candidates):
        draft = folder / f"{uuid.uuid4().hex}.tmp"
        try:
            draft.touch(0o644, exist_ok=False)
            draft.write_bytes(contents)
            draft.replace(folder / name)
            return folder
        except OSError:
            with contextlib.suppress(OSError):
                draft.unlink()
    return None


def _prepare(folder: Path) -> bool:
    """Make a folder, and say whether what this user writes there would be read back."""
    try:
        folder.mkdir(0o755, parents=True, exist_ok=True)
        return _is_trusted(folder.stat()) and os.access(folder, os.W_OK)
    except OSError:
        return False


def _is_trusted(status: os.stat_result) -> bool:
    if os.name != "posix":  # Windows keeps permissions in access lists, which `stat` does not show.
        return True
    # Root and the owner of this file could change fastcc itself.
    owners = (os.geteuid(), 0, Path(__file__).stat().st_uid)
    return status.st_uid in owners and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _open_unless_link(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0))


def _user_cache() -> str:
    variable, usual = {
        "win32": ("LOCALAPPDATA", "~/AppData/Local"),
        "darwin": ("XDG_CACHE_HOME", "~/Library/Caches"),
    }.get(sys.platform, ("XDG_CACHE_HOME", "~/.cache"))
    return os.environ.get(variable) or os.path.expanduser(usual)  # noqa: PTH111 (Path's raises with no home)
