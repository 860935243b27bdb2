"""The work on one file, whatever its kind. Everything here can be pickled and sent to another machine."""

import contextlib
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ... import atomic
from ...errors import FastccError
from ..codecs.video_settings import Compression
from ..formats import GrayImageError
from . import outputs, stamps
from .kinds import format_of, kind_of
from .outcomes import ALREADY_CORRECTED, COPIED, CORRECTED, DONE, KEPT, Outcome, skipping
from .outputs import Output, Target

if TYPE_CHECKING:
    from .estimating import Estimating


class Writing(NamedTuple):
    quality: int
    compare: bool
    overwrite: bool
    dry_run: bool
    compression: Compression


def estimate_file(source: Path, estimating: "Estimating") -> Outcome:
    return kind_of(source).jobs().estimate(source, estimating)


def balance_file(source: Path, target: Target, estimating: "Estimating", writing: Writing) -> Outcome:
    version = _version(source)
    if not source.is_file():
        raise FastccError("it is not a file")
    if stamps.read_stamp(source):
        if (target.named and not outputs.same_file(source.parent, target.path.parent)) or target.fixed:
            return _copy(source, target, writing, "fastcc has already corrected it")
        return skipping(source, source, ALREADY_CORRECTED)
    try:
        return _correct(source, version, target, estimating, writing)
    except GrayImageError as error:
        return _copy(source, target, writing, str(error).removeprefix(f"{source}: "))


def _correct(
    source: Path, version: tuple, target: Target, estimating: "Estimating", writing: Writing
) -> Outcome:
    in_place = outputs.same_file(source, target.path)
    stamp = stamps.Stamp(stamps.identify(source), stamps.IN_PLACE if in_place else target.settings)
    path, verdict = outputs.settle(source, target, stamp)
    if verdict in (DONE, KEPT):
        return _left(source, path, verdict)
    with contextlib.nullcontext() if writing.dry_run else outputs.staging(path) as staged:
        output = Output(path, staged, stamp, in_place)
        outcome = kind_of(source).jobs().balance(source, output, estimating, writing)
        if staged:
            stamps.seal(staged, stamp)
            if _version(source) != version:
                # Another run may have corrected it in place.
                if stamps.read_stamp(source):
                    return skipping(source, source, ALREADY_CORRECTED)
                raise FastccError("it changed while it was being corrected; run again")
            path, verdict = outputs.settle(source, target, stamp, staged)
    return (
        _left(source, path, verdict)
        if verdict in (DONE, KEPT)
        else outcome._replace(output=path, action=CORRECTED)
    )


def _copy(source: Path, target: Target, writing: Writing, reason: str) -> Outcome:
    """A file that needs no correction goes to the output as it is."""
    beside = not target.fixed and outputs.same_file(source.parent, target.path.parent)
    if beside or outputs.same_file(source, target.path):
        return skipping(source, source, DONE)
    if target.copy:
        return skipping(source, target.copy, DONE)
    if format_of(source.suffix) != format_of(target.path.suffix):
        if target.fixed:
            raise FastccError(f"{reason}, and a copy cannot be a {target.path.suffix} file")
        target = target._replace(path=target.path.with_name(source.name), forced=False)
    path, _ = outputs.settle(source, target, None)
    if not writing.dry_run:
        with outputs.staging(path) as staged, atomic.explained(path):
            shutil.copyfile(source, staged)
            path, _ = outputs.settle(source, target, None, staged)
    return Outcome(source, output=path, note=f"{reason}, so it is copied", action=COPIED)


def _left(source: Path, path: Path, verdict: str) -> Outcome:
    note = f"{path} has been edited, so it is kept; --overwrite makes it again"
    return skipping(source, path, verdict, note if verdict == KEPT else None)


def _version(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
