"""XMP packets. One is rewritten only when it would otherwise say something false, or would not fit."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any
from xml.dom import minidom
from xml.parsers.expat import ExpatError
from xml.sax.saxutils import escape, quoteattr

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_NOTE = "http://ns.adobe.com/xmp/note/"
_CAMERA = "http://ns.google.com/photos/1.0/camera/"
_CONTAINER = "http://ns.google.com/photos/1.0/container/"
_CAMERA_RAW = "http://ns.adobe.com/camera-raw-settings/1.0/"
# These, and the namespaces below them, only describe gain maps, clips and depth maps elsewhere in the file.
_POINTING = (
    _CONTAINER,
    "http://ns.adobe.com/hdr-gain-map/",
    "http://ns.apple.com/HDRGainMap/",
    "http://ns.apple.com/pixeldatainfo/",
    "http://ns.google.com/photos/dd/",
)
_CLIP_NAMES = ("MotionPhoto", "MicroVideo")
_STILL_TIME = re.compile(rb"MotionPhotoPresentationTimestampUs(?:=[\"']|>)(\d+)")
_ORIENTATION = re.compile(rb"(tiff:Orientation(?:\s*=\s*[\"']|>\s*))\d")
_PRIMARY_ITEM = re.compile(rb"<[^<>]*:Semantic=[\"']Primary[\"'][^<>]*>")
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta>'.encode()
_OPENING = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'.encode()
_CLOSING = b'<?xpacket end="w"?>'
_DEEPEST = 100


def found_in(data: bytes) -> bytes | None:
    """The first packet in a file of any format, by the wrapper that the standard gives it for that."""
    start = data.find(b"<?xpacket begin=")
    closing = data.find(b"<?xpacket end=", start) if start >= 0 else -1
    return data[start : closing + len(_CLOSING)] if closing >= 0 else None


def with_orientation(packet: bytes | None, orientation: int) -> bytes | None:
    return packet and _ORIENTATION.sub(rb"\g<1>%d" % orientation, packet)


def developed(packet: bytes | None) -> bytes | None:
    """A RAW file's packet for its upright result, to which an editor must not apply the RAW's settings."""
    packet = with_orientation(packet, 1)
    if not packet or _CAMERA_RAW.encode() not in packet or (rdf := _parsed(packet)) is None:
        return packet
    for node in _properties(rdf):
        if (node.namespaceURI, node.localName) == (_CAMERA_RAW, "AlreadyApplied"):
            _remove(node)
    return _with(rdf, f'xmlns:crs="{_CAMERA_RAW}" crs:AlreadyApplied="True"')


def without_primary_length(packet: bytes) -> bytes:
    """A container's directory may give the main picture's length, which changes. Zero stands for any."""
    return _PRIMARY_ITEM.sub(lambda item: re.sub(rb"(:Length=[\"'])\d+", rb"\g<1>0", item[0]), packet)


def detached(packet: bytes | None) -> bytes | None:
    """The packet without its pointers to a gain map, a clip or the like."""
    signs = (*_POINTING, *_CLIP_NAMES)
    if not packet or not any(sign.encode() in packet for sign in signs) or (rdf := _parsed(packet)) is None:
        return packet
    for node in _properties(rdf):
        space = node.namespaceURI or ""
        if space.startswith(_POINTING) or (space == _CAMERA and node.localName.startswith(_CLIP_NAMES)):
            _remove(node)
    return _packet(rdf)


def with_clip(packet: bytes | None, length: int) -> bytes:
    """The packet of a JPEG that ends in an MP4 clip of this length, as Android's motion photos do."""
    time = _STILL_TIME.search(packet or b"")
    items = "".join(
        f'<rdf:li rdf:parseType="Resource"><Container:Item Item:Mime="{mime}" Item:Semantic="{role}" '
        f'Item:Length="{size}" Item:Padding="0"/></rdf:li>'
        for mime, role, size in (("image/jpeg", "Primary", 0), ("video/mp4", "MotionPhoto", length))
    )
    return _with(
        _parsed(detached(packet) or _EMPTY) or _parsed(_EMPTY),
        f'xmlns:GCamera="{_CAMERA}" xmlns:Container="{_CONTAINER}" xmlns:Item="{_CONTAINER}item/" '
        'GCamera:MotionPhoto="1" GCamera:MotionPhotoVersion="1" '
        f'GCamera:MotionPhotoPresentationTimestampUs="{int(time[1]) if time else -1}"',
        f"<Container:Directory><rdf:Seq>{items}</rdf:Seq></Container:Directory>",
    )


def joined(packet: bytes | None, extension: bytes) -> bytes | None:
    """One packet from a JPEG's standard and extended ones, or None if either is damaged."""
    rdf, more = _parsed(packet or _EMPTY), _parsed(extension)
    if rdf is None or more is None:
        return None
    for node in _properties(rdf):
        if (node.namespaceURI, node.localName) == (_NOTE, "HasExtendedXMP"):
            _remove(node)
    for description in _elements(more):
        _adopt(rdf, description)
    return _packet(rdf)


def split(packet: bytes, limit: int) -> tuple[bytes, bytes, bytes] | None:
    """A packet of at most `limit` bytes, an extension with the largest properties, and its identifier."""
    rdf, more = _parsed(packet), _parsed(packet)
    if rdf is None:
        return None
    pointer = f'xmlns:xmpNote="{_NOTE}" xmpNote:HasExtendedXMP="{"0" * 32}"'
    excess = len(_packet(rdf)) + len(_description(pointer)) - limit
    sized = [(len(_xml(a).encode()), a, b) for a, b in zip(_properties(rdf), _properties(more), strict=True)]
    for size, standard, extended in sorted(sized, key=lambda row: -row[0]):
        _remove(standard if excess > 0 else extended)
        excess -= size
    extension = _xml(more.ownerDocument.documentElement).encode()
    name = hashlib.md5(extension, usedforsecurity=False).hexdigest().upper()
    return _with(rdf, pointer.replace("0" * 32, name)), extension, name.encode()


def _parsed(packet: bytes) -> Any:
    """The `rdf:RDF` element, or None. XMP has no document type, whose entities could fill the memory."""
    if b"<!DOCTYPE" in packet:
        return None
    try:
        document = minidom.parseString(packet[: packet.rfind(b">") + 1].lstrip())
    except (ExpatError, LookupError, ValueError):
        return None
    level, found = [document], None
    for _ in range(_DEEPEST):
        level = [child for node in level for child in _elements(node)]
        found = found or next((n for n in level if (n.namespaceURI, n.localName) == (_RDF, "RDF")), None)
    return None if level else found


def _elements(node: Any) -> list[Any]:
    return [child for child in node.childNodes if child.nodeType == child.ELEMENT_NODE]


def _properties(rdf: Any) -> list[Any]:
    """Each property, whether it is written as an attribute or as an element."""
    return [
        node
        for description in _elements(rdf)
        for node in (*description.attributes.values(), *_elements(description))
        if node.namespaceURI not in (None, _RDF) and not node.nodeName.startswith("xml")
    ]


def _remove(node: Any) -> None:
    if node.nodeType == node.ATTRIBUTE_NODE:
        node.ownerElement.removeAttribute(node.name)
    else:
        node.parentNode.removeChild(node)


def _ancestors(node: Any) -> Iterator[Any]:
    while (node := node.parentNode).nodeType == node.ELEMENT_NODE:
        yield node


def _adopt(rdf: Any, description: Any) -> None:
    """Move a description here from another packet, with the namespaces that were declared above it."""
    for ancestor in _ancestors(description):
        for name, value in ancestor.attributes.items():
            if name.startswith("xmlns") and not description.hasAttribute(name):
                description.setAttribute(name, value)
    rdf.appendChild(description)


def _description(attributes: str, content: str = "") -> str:
    return f'<rdf:Description xmlns:rdf="{_RDF}" rdf:about="" {attributes}>{content}</rdf:Description>'


def _with(rdf: Any, attributes: str, content: str = "") -> bytes:
    rdf.appendChild(minidom.parseString(_description(attributes, content)).documentElement)
    return _packet(rdf)


def _packet(rdf: Any) -> bytes:
    return _OPENING + _xml(rdf.ownerDocument.documentElement).encode() + _CLOSING


def _xml(node: Any) -> str:
    """minidom's own writer turns line breaks in attributes into spaces."""
    if node.nodeType == node.ATTRIBUTE_NODE:
        return f" {node.name}={quoteattr(node.value)}"
    if node.nodeType in (node.TEXT_NODE, node.CDATA_SECTION_NODE):
        return escape(node.data, {"\r": "&#13;"})
    if node.nodeType != node.ELEMENT_NODE:
        return ""
    content = "".join(map(_xml, node.childNodes))
    plain = {a.name: _xml(a) for a in node.attributes.values()}
    uses = node.tagName + "".join(plain.values()) + content
    # Some readers take a namespace alone as the sign of a gain map.
    for name, value in node.attributes.items():
        if name.startswith("xmlns:") and value.startswith(_POINTING) and f"{name[6:]}:" not in uses:
            del plain[name]
    return f"<{node.tagName}{''.join(plain.values())}>{content}</{node.tagName}>"
