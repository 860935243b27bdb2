"""Writing a file so that it is either whole or untouched, and keeps who may read it."""

import contextlib
import errno
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from .errors import FastccError

_WORKSHOPS = ".fastcc-*.partial"
_LOCK = ".lock"
# Where there are no locks, a writer that has been silent for this long is taken to be dead.
_ABANDONED_SECONDS = 24 * 3600
_ACL = "system.posix_acl_access"


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a new file that takes the place of `path` once the block ends without error."""
    with explained(path), staging(Path(path)) as staged:
        _replaceable(Path(path))
        with staged.open("x+b") as file:
            yield file
        replace(staged, Path(path))


@contextlib.contextmanager
def explained(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FastccError(f"cannot write {path}: {error.strerror or error}") from error


@contextlib.contextmanager
def staging(target: Path) -> Iterator[Path]:
    """Yield a free path with `target`'s name, for any program to write, in a private folder beside it.

    The folder is locked while in use, and goes when the block ends. `create` or `replace` moves the file out.
    """
    with contextlib.ExitStack() as cleanup:
        while True:
            folder = Path(os.path.realpath(target)).parent / _WORKSHOPS.replace("*", os.urandom(8).hex())
            folder.mkdir(0o700)
            cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
            # Another run may sweep the folder away before it is locked.
            with contextlib.suppress(FileNotFoundError):
                lock = cleanup.enter_context((folder / _LOCK).open("ab"))
                with contextlib.suppress(OSError):
                    _lock(lock, wait=True)
                if (folder / _LOCK).exists():
                    break
        yield folder / (target.name if target.name != _LOCK else "file")


def remove_partials(folders: Iterable[Path]) -> None:
    """Delete what killed processes left in these folders, but not what live ones are writing."""
    for partial in (path for folder in folders for path in folder.glob(_WORKSHOPS)):
        with contextlib.suppress(OSError):
            if partial.is_symlink() or not partial.is_dir():
                partial.unlink()
                continue
            newest = max(path.lstat().st_mtime for path in (partial, *partial.iterdir()))
            with (partial / _LOCK).open("ab") as lock:
                try:
                    _lock(lock, wait=False)
                except OSError as error:
                    if isinstance(error, BlockingIOError) or time.time() - newest < _ABANDONED_SECONDS:
                        continue
                    lock.close()
                shutil.rmtree(partial)


def create(staged: Path, target: Path, source: Path) -> bool:
    """Move `staged` to `target`, readable by no more people than `source`. False if the name is taken."""
    _narrow(staged, source)
    try:
        # Unlike a rename, a link never replaces a file that has only just appeared.
        os.link(staged, target)
    except OSError:
        # Memory cards have no links.
        if os.path.lexists(target):
            return False
        staged.rename(target)
    return True


def replace(staged: Path, target: Path, source: Path | None = None) -> None:
    """Move `staged` over `target`, whose owner, mode and attributes it takes, within those of `source`."""
    place, old = Path(os.path.realpath(target)), _replaceable(target)
    if old is not None:
        # Otherwise a power cut could lose the old file and the new one.
        with staged.open("r+b") as file:
            os.fsync(file.fileno())
        kept = _inherit(staged, place, old)
        if not kept and source is not None and source.samefile(place):
            raise FastccError("its owner or attributes cannot be kept in place; choose another output")
    if source is not None and not (old and source.samefile(place)):
        _narrow(staged, source)
    staged.replace(place)


def _replaceable(target: Path) -> os.stat_result | None:
    if not target.exists():
        return None
    if not target.is_file():
        raise FastccError(f"cannot write {target}: it is a folder or a device; name a file")
    return target.stat()


def _lock(file: BinaryIO, wait: bool) -> None:
    """The system lets go of it when the process dies, however that happens."""
    if sys.platform == "win32":
        raise OSError(errno.ENOSYS, "no locks")
    import fcntl

    fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


def _inherit(new: Path, old: Path, status: os.stat_result) -> bool:
    """Whether all of the owner, group and attributes could be given to `new`."""
    wanted = _attributes(old)
    for name, value in wanted.items() - _attributes(new).items():
        with contextlib.suppress(OSError):
            os.setxattr(new, name, value)
    if _ACL not in wanted and _ACL in _attributes(new):
        os.removexattr(new, _ACL)
    # The system sets security labels by its own rules.
    kept = all(name.startswith("security.") for name, _ in wanted.items() - _attributes(new).items())
    same_group = _give(new, -1, status.st_gid)
    _set_mode(new, stat.S_IMODE(status.st_mode) if same_group else _without_group(status.st_mode))
    return _give(new, status.st_uid, -1) and same_group and kept


def _narrow(new: Path, source: Path) -> None:
    status = source.stat()
    allowed, ungrouped = stat.S_IMODE(status.st_mode), _without_group(status.st_mode)
    # A shared folder's own group stays, unless only the source's group may read the picture.
    if allowed & ~ungrouped & stat.S_IRGRP:
        _give(new, -1, status.st_gid)
    # With an access list, the group's bits are only a limit on those that it names.
    if new.stat().st_gid != status.st_gid or _ACL in _attributes(source):
        allowed = ungrouped
    _set_mode(new, stat.S_IMODE(new.stat().st_mode) & allowed)


def _without_group(mode: int) -> int:
    """The group may do only what everyone may."""
    return mode & (0o707 | (mode & 0o007) << 3)


def _give(path: Path, owner: int, group: int) -> bool:
    status = path.stat()
    if owner in (-1, status.st_uid) and group in (-1, status.st_gid):
        return True
    with contextlib.suppress(OSError):
        os.chown(path, owner, group)
        return True
    return False


def _set_mode(path: Path, mode: int) -> None:
    # Some file systems, such as a memory card's, have no permissions to keep.
    with contextlib.suppress(OSError):
        path.chmod(mode)


def _attributes(path: Path) -> dict[str, bytes]:
    """Extended attributes, such as tags and access lists. Python reads them only on Linux."""
    with contextlib.suppress(OSError, AttributeError):
        return {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return {}
