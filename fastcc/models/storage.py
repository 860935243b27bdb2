"""The model file: a `.npz` of plain arrays and a JSON header. Nothing in it is ever executed."""

import importlib
import json
import os
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..atomic import replacing
from ..colour import camera_records
from ..errors import FastccError
from ..frames.defaults import Defaults
from ..frames.frame import Frame, check_encoding
from .estimator import Arrays, Estimator
from .registry import KINDS

# Version 2 adds `frames` to the header and two kinds, and pixel networks share one network for maps.
FORMAT_VERSION = 2
MAX_BYTES = 256 * 2**20
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    TypeError,
    AttributeError,
    MemoryError,
    RuntimeError,
)


def write(path: str | os.PathLike[str], header: dict[str, Any], estimators: dict[str, Estimator]) -> None:
    kinds = {domain: kind_of(estimator) for domain, estimator in estimators.items()}
    text = json.dumps({"format": "fastcc", "version": FORMAT_VERSION, **header, "estimators": kinds})
    arrays: dict[str, Any] = {"header": np.array(text)}
    for domain, estimator in estimators.items():
        arrays |= {f"{domain}/{name}": array for name, array in estimator.arrays().items()}
    with replacing(path) as file:
        np.savez_compressed(file, **arrays)


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The fields of the `Model` in a file."""
    try:
        return _fields(_arrays(path))
    except OSError as error:
        raise FastccError(f"cannot read the model file {path}: {error.strerror or error}") from error
    except KeyError as error:
        raise FastccError(f"{path} is not a whole fastcc model file: it lacks {error}") from error
    except _DAMAGE as error:
        raise FastccError(f"{path} is not a usable fastcc model file: {error}") from error


def _arrays(path: str | os.PathLike[str]) -> dict[str, np.ndarray]:
    with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        assert archive.zip is not None
        if sum(member.file_size for member in archive.zip.infolist()) > MAX_BYTES:
            raise FastccError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MB")
        return dict(archive)


def _fields(arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    header = json.loads(str(arrays["header"]))
    if header["format"] != "fastcc":
        raise FastccError(f"its format is {header['format']!r}")
    if header["version"] not in range(1, FORMAT_VERSION + 1):
        raise FastccError(
            f"it has format version {header['version']!r}, past {FORMAT_VERSION}; upgrade fastcc"
        )
    if header["version"] == 1:
        arrays = _from_version_1(arrays)
    estimators = {
        domain: rebuild(kind, f"{domain}/", arrays) for domain, kind in header["estimators"].items()
    }
    if not estimators.keys() & {"any", "camera"}:
        raise FastccError("it has no estimator for the domain 'any' or 'camera'")
    return {
        "method": str(header["method"]),
        "estimators": estimators,
        "encoding": check_encoding(header["encoding"]),
        "trained_on": dict(header["trained_on"]),
        "defaults": _defaults(header["frames"]) if header.get("frames") else None,
    }


def record_of(defaults: Defaults | None) -> dict[str, Any] | None:
    """The header's `frames`."""
    if defaults is None:
        return None
    return {**defaults._asdict(), "camera": defaults.camera and camera_records.record_of(defaults.camera)}


def _defaults(record: dict[str, Any]) -> Defaults:
    # A frame checks levels, so these pass through two.
    levels, whole = (
        Frame(np.ones((1, 1, 3)), black=record["black"], white=record[n]) for n in ("white", "scale")
    )
    camera = record["camera"] and camera_records.camera_of(record["camera"])
    return Defaults(
        None if record["black"] is None else levels.black, levels.white, whole.white, camera or None
    )


def _from_version_1(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """A pixel network held its own copy of a network for maps, if it had any, and gave plain gains."""
    added: dict[str, np.ndarray] = {}
    for prefix in (name.removesuffix("doubt") for name in arrays if name.endswith("/doubt")):
        added |= {f"{prefix}mapped": np.array(f"{prefix}entry" in arrays), f"{prefix}shoulder": np.array(0)}
    return arrays | added


def rebuild(kind: str, prefix: str, arrays: Arrays) -> Estimator:
    """The estimator whose arrays' names start with `prefix`."""
    own = {key.removeprefix(prefix): array for key, array in arrays.items() if key.startswith(prefix)}
    return class_of(kind).from_arrays(own)


def arrays_of(members: Sequence[Estimator]) -> dict[str, np.ndarray]:
    """For an estimator that holds others."""
    arrays = {"kinds": np.array([kind_of(member) for member in members])}
    for index, member in enumerate(members):
        arrays |= {f"{index}/{name}": array for name, array in member.arrays().items()}
    return arrays


def members_of(arrays: Arrays) -> list[Estimator]:
    return [rebuild(str(kind), f"{index}/", arrays) for index, kind in enumerate(arrays["kinds"])]


def class_of(kind: str) -> type[Estimator]:
    """A kind's class, imported only when a model needs it."""
    if kind not in KINDS:
        raise FastccError(f"it holds an unknown kind of estimator, {kind!r}; upgrade fastcc")
    module = importlib.import_module(f".{kind.replace('-', '_')}", __package__)
    return getattr(module, kind.title().replace("-", ""))


def kind_of(estimator: Estimator) -> str:
    """The name to store it under. A subclass has none, since it would come back as its parent."""
    kind = getattr(estimator, "kind", "")
    if kind not in KINDS or type(estimator) is not class_of(kind):
        raise FastccError(
            f"cannot save a {type(estimator).__name__}: a model file holds no code, so only fastcc's own "
            "estimators can be saved. Keep yours in a module, and pass it as model="
        )
    return kind
