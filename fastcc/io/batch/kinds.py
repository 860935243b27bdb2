"""The kinds of file that a run handles. Listing, planning and jobs all choose from `KINDS`."""

import importlib.util
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..formats import PICTURE_SUFFIXES, VIDEO_MUXERS, VIDEO_SUFFIXES, WRITABLE, default_suffix


class Kind(NamedTuple):
    """`writable` maps each suffix that can be written to its format. `module`, in this package, has:

    estimate(source, estimating) -> Outcome
    balance(source, output, estimating, writing) -> Outcome. It writes the file `output.staged`, unless
    that is None, as in a dry run, with the bytes `output.stamp` as a comment. The caller does the rest.
    """

    module: str
    suffixes: Collection[str]
    writable: Mapping[str, str]
    default_suffix: Callable[[Path], str]
    # A package that this kind needs, and that is installed only on request.
    extra: str | None = None

    def is_available(self) -> bool:
        return self.extra is None or importlib.util.find_spec(self.extra) is not None

    def jobs(self) -> Any:
        """Imported only now, so that a run with nothing left to do loads no decoder and no Numba."""
        return importlib.import_module(f".{self.module}", __package__)

    def output_suffix(self, source: Path, wanted: str | None) -> str:
        """A format meant for another kind of file leaves this kind to its default."""
        own = self.writable.get(source.suffix.lower())
        if wanted is None or self.writable.get(wanted, own) == own:
            return self.default_suffix(source)
        return wanted


def _clip_suffix(source: Path) -> str:
    """Matroska holds the audio and subtitles of every other container."""
    return source.suffix if source.suffix.lower() in VIDEO_MUXERS else ".mkv"


CLIPS = Kind("clips", VIDEO_SUFFIXES, VIDEO_MUXERS, _clip_suffix, "av")
PICTURES = Kind("pictures", PICTURE_SUFFIXES, WRITABLE, default_suffix)
KINDS = (PICTURES, CLIPS)


def kind_of(path: Path) -> Kind:
    """A file that is named outright, with no known suffix, is tried as a picture."""
    return next((kind for kind in KINDS if path.suffix.lower() in kind.suffixes), PICTURES)


def is_known(path: Path) -> bool:
    return any(path.suffix.lower() in kind.suffixes for kind in KINDS)


def format_of(suffix: str) -> str | None:
    """The same for .jpg and .JPEG, and None for what cannot be written."""
    return next((kind.writable[suffix.lower()] for kind in KINDS if suffix.lower() in kind.writable), None)
