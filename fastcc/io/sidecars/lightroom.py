"""The .xmp files of Lightroom and Camera Raw."""

import contextlib
import io
from pathlib import Path
from typing import Any

import numpy as np
from lxml import etree

from ...colour.camera import Camera
from ...errors import FastccError
from ..codecs.raw_tags import RawTags
from .editor import Sidecar, Sliders

_SPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "fastcc": "urn:fastcc:sidecar/",
}
_EMPTY = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{_SPACES["rdf"]}">
 </rdf:RDF>
</x:xmpmeta>""".encode()
# Adobe's DNG SDK counts tint in these parts of Duv. The sliders end at these values.
_TINT_SCALE, _MOST_TINT, _KELVINS = 3000, 150, (2000, 50000)

for _prefix in ("crs", "fastcc"):
    etree.register_namespace(_prefix, _SPACES[_prefix])


class Packet(Sidecar):
    """XMP allows a property as an attribute or as an element, in any of several descriptions."""

    def __init__(self, content: bytes) -> None:
        parser = etree.XMLParser(resolve_entities=False, strip_cdata=False, huge_tree=True)
        try:
            self._tree = etree.parse(io.BytesIO(content if content.strip() else _EMPTY), parser)
        except etree.XMLSyntaxError as error:
            raise FastccError(f"it is not well-formed XMP ({error.msg})") from error
        self._rdf: Any = next(self._tree.iter(_name("rdf:RDF")), None)
        if self._rdf is None:
            raise FastccError("it is XML, but not XMP")

    @staticmethod
    def place(raw: Path) -> Path:
        usual, capitals = raw.with_suffix(".xmp"), raw.with_suffix(".XMP")
        return capitals if capitals.exists() and not usual.exists() else usual

    @classmethod
    def first(cls, raw: Path) -> Sidecar:
        """A sidecar hides the file's own XMP, such as a rating or a DNG's edits, so it starts as a copy."""
        with raw.open("rb") as file:
            own = RawTags(file).get("XMP")
        with contextlib.suppress(FastccError):
            if isinstance(own, bytes):
                return cls(own[: own.rfind(b">") + 1])
        return cls(b"")

    @staticmethod
    def sliders_for(light: np.ndarray, camera: Camera) -> tuple[Sliders, np.ndarray]:
        """By the DNG specification: the white whose own temperature's matrix gives this camera neutral."""
        kelvin, duv = camera.temperature(light)
        sliders = Sliders(
            round(float(np.clip(kelvin, *_KELVINS))),
            round(float(np.clip(_TINT_SCALE * duv, -_MOST_TINT, _MOST_TINT))),
        )
        return sliders, camera.white(sliders.kelvin, sliders.tint / _TINT_SCALE)

    def sliders(self) -> Sliders | None:
        with contextlib.suppress(ValueError):
            if self._get("crs:WhiteBalance") == "Custom":
                return Sliders(int(self._get("crs:Temperature")), float(self._get("crs:Tint")))
        return None

    def is_automatic(self) -> bool:
        return self._get("crs:WhiteBalance") in ("", "As Shot", "Auto")

    def mark(self) -> str | None:
        return self._get("fastcc:WhiteBalance") or None

    def holding(self, sliders: Sliders) -> bytes:
        new = {
            "crs:WhiteBalance": "Custom",
            "crs:Temperature": str(sliders.kelvin),
            "crs:Tint": f"{sliders.tint:+g}" if sliders.tint else "0",
            "crs:HasSettings": "True",
            "fastcc:WhiteBalance": str(sliders),
        }
        edited = self._find("rdf:Description[@crs:* or crs:*]")
        if not edited:
            # Settings that name no process are rendered by the oldest.
            new = {"crs:Version": "11.0", "crs:ProcessVersion": "11.0", **new}
        home = (edited or self._find("rdf:Description") or [self._new_description()])[0]
        for name, value in new.items():
            elements, holders = self._find(f"rdf:Description/{name}"), self._find(f"rdf:Description[@{name}]")
            for element in elements:
                element.text = value
            for description in holders if elements or holders else [home]:
                description.set(_name(name), value)
        return etree.tostring(self._tree, encoding="utf-8", xml_declaration=False) + b"\n"

    def _new_description(self) -> Any:
        return etree.SubElement(self._rdf, _name("rdf:Description"), {_name("rdf:about"): ""}, _SPACES)

    def _get(self, name: str) -> str:
        return self._find(f"string(rdf:Description/@{name} | rdf:Description/{name})").strip()

    def _find(self, path: str) -> Any:
        """Only top-level descriptions: looks and masks hold settings of the same names further down."""
        return self._rdf.xpath(path, namespaces=_SPACES)


def _name(prefixed: str) -> str:
    prefix, name = prefixed.split(":")
    return f"{{{_SPACES[prefix]}}}{name}"
