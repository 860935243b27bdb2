"""The container of HEIC and AVIF files (ISO/IEC 23008-12): items, their properties and references."""

import io
import struct
from dataclasses import dataclass, field
from typing import NamedTuple

from ...errors import FastccError

# Items may share their bytes, as equal tiles do, but not so often that a small file fills the memory.
_MOST_SHARING = 8
_SMALL = 2**24


class Box(NamedTuple):
    """`essential` is for a property, which a reader then may not ignore."""

    name: bytes
    body: bytes
    essential: bool = False

    def __bytes__(self) -> bytes:
        return struct.pack(">I4s", len(self.body) + 8, self.name) + self.body


class Reference(NamedTuple):
    kind: bytes
    source: int
    targets: tuple[int, ...]


@dataclass
class Item:
    """A picture, a tile or metadata. `labels` is its name and any MIME type, each ending in zero."""

    kind: bytes
    data: bytes = b""
    labels: bytes = b"\0"
    hidden: bool = False
    properties: list[Box] = field(default_factory=list)

    def get(self, name: bytes, prefix: bytes | tuple[bytes, ...] = b"") -> bytes | None:
        return next((p.body for p in self.properties if p.name == name and p.body.startswith(prefix)), None)


@dataclass
class Container:
    """`groups` is the `grpl` box's body. `others` are top-level boxes, and `rest` what is no box."""

    brands: bytes
    primary: int
    items: dict[int, Item]
    references: list[Reference]
    groups: bytes = b""
    others: list[Box] = field(default_factory=list)
    rest: bytes = b""

    def pointing_at(self, target: int, kind: bytes) -> list[int]:
        found = (r.source for r in self.references if r.kind == kind and target in r.targets)
        return [number for number in found if number in self.items]

    def with_parts(self, numbers: list[int]) -> set[int]:
        """These items, and the tiles or pictures that they are derived from."""
        parts = {r.source: r.targets for r in self.references if r.kind == b"dimg"}
        found, waiting = set(), list(numbers)
        while waiting:
            found.add(number := waiting.pop())
            waiting += parts.pop(number, ())
        return found


class _Fields(io.BytesIO):
    def number(self, size: int) -> int:
        data = self.read(size)
        if len(data) < size:
            raise FastccError("it is damaged: a box ends too soon")
        return int.from_bytes(data, "big")

    def version_and_flags(self) -> tuple[int, int]:
        return self.number(1), self.number(3)


def boxes(data: bytes) -> tuple[list[Box], bytes]:
    """Consecutive boxes, and whatever follows that is not a whole one, or is another file."""
    found: list[Box] = []
    start = 0
    while start + 8 <= len(data):
        size, name = struct.unpack_from(">I4s", data, start)
        head = 16 if size == 1 else 8
        size = int.from_bytes(data[start + 8 : start + 16], "big") if size == 1 else size or len(data) - start
        if size < head or start + size > len(data) or not name.strip(b"\0") or (found and name == b"ftyp"):
            break
        found.append(Box(name, data[start + head : start + size]))
        start += size
    return found, data[start:]


def _by_name(data: bytes) -> dict[bytes, bytes]:
    return {box.name: box.body for box in boxes(data)[0]}


def parse(data: bytes) -> Container:
    top, rest = boxes(data)
    body = next((box.body for box in top if box.name == b"meta"), None)
    if body is None:
        raise FastccError("it is truncated, or holds no still picture")
    meta = _by_name(body[4:])
    items = _items(meta[b"iinf"])
    _locate(items, meta[b"iloc"], (data, meta.get(b"idat", b"")))
    _associate(items, meta[b"iprp"])
    others = [box for box in top[1:] if box.name not in (b"meta", b"mdat", b"free", b"skip")]
    primary = int.from_bytes(meta[b"pitm"][4:], "big")
    references = _references(meta.get(b"iref", bytes(4)))
    return Container(top[0].body, primary, items, references, meta.get(b"grpl", b""), others, rest)


def _items(body: bytes) -> dict[int, Item]:
    items = {}
    for box in boxes(body[8 if body[0] else 6 :])[0]:
        fields = _Fields(box.body)
        version, flags = fields.version_and_flags()
        number, _protection = fields.number(4 if version > 2 else 2), fields.number(2)
        items[number] = Item(fields.read(4), labels=fields.read() or b"\0", hidden=bool(flags & 1))
    return items


def _locate(items: dict[int, Item], body: bytes, sources: tuple[bytes, bytes]) -> None:
    fields, allowance = _Fields(body), max(_MOST_SHARING * len(sources[0]), _SMALL)
    version, _ = fields.version_and_flags()
    (offset_size, length_size), (base_size, index_size) = (divmod(fields.number(1), 16) for _ in range(2))
    wide = 4 if version > 1 else 2
    for _ in range(fields.number(wide)):
        number, source = fields.number(wide), sources[fields.number(2) & 15 if version else 0]
        _file, base, extents = fields.number(2), fields.number(base_size), []
        for _ in range(fields.number(2)):
            fields.number(index_size if version else 0)
            start = base + fields.number(offset_size)
            end = start + (fields.number(length_size) or len(source) - start)
            allowance -= max(end - start, 1)
            if max(start, end) > len(source) or allowance < 0:
                raise FastccError("it is truncated: part of the picture lies past its end")
            extents.append(source[start:end])
        if number in items:
            items[number].data = b"".join(extents)


def _associate(items: dict[int, Item], body: bytes) -> None:
    properties = boxes(_by_name(body)[b"ipco"])[0]
    for box in boxes(body)[0]:
        if box.name != b"ipma":
            continue
        fields = _Fields(box.body)
        version, flags = fields.version_and_flags()
        size = 1 + (flags & 1)
        for _ in range(fields.number(4)):
            item = items.get(fields.number(4 if version else 2), Item(b""))
            for _ in range(fields.number(1)):
                essential, index = divmod(fields.number(size), 2 ** (8 * size - 1))
                if index:
                    item.properties.append(properties[index - 1]._replace(essential=bool(essential)))


def _references(body: bytes) -> list[Reference]:
    size, references = 4 if body[0] else 2, []
    for box in boxes(body[4:])[0]:
        fields = _Fields(box.body)
        source = fields.number(size)
        references.append(
            Reference(box.name, source, tuple(fields.number(size) for _ in range(fields.number(2))))
        )
    return references


def packed(container: Container, note: bytes | None) -> bytes:
    """The whole file, with `note` in a box that readers skip."""

    def head(start: int) -> bytes:
        free = bytes(Box(b"free", note)) if note else b""
        return bytes(Box(b"ftyp", container.brands)) + _meta(container, start) + free

    data = Box(b"mdat", b"".join(item.data for item in container.items.values()))
    return b"".join([head(len(head(0)) + 8), *map(bytes, (data, *container.others)), container.rest])


def _full(name: bytes, body: bytes, version: int = 0, flags: int = 0) -> bytes:
    return bytes(Box(name, struct.pack(">I", version << 24 | flags) + body))


def _meta(container: Container, start: int) -> bytes:
    """`start` is where the items' data will be."""
    items = sorted(container.items.items())
    offsets = {}
    for number, item in container.items.items():
        offsets[number], start = start, start + len(item.data)
    count = struct.pack(">H", len(items))
    locations = [struct.pack(">HHHII", n, 0, 1, offsets[n], len(item.data)) for n, item in items if item.data]
    infos = (_full(b"infe", struct.pack(">HH4s", n, 0, i.kind) + i.labels, 2, i.hidden) for n, i in items)
    references = b"".join(
        bytes(Box(kind, struct.pack(f">{2 + len(targets)}H", source, len(targets), *targets)))
        for kind, source, targets in container.references
    )
    parts = [
        _full(b"hdlr", struct.pack("4x4s13x", b"pict")),
        _full(b"pitm", struct.pack(">H", container.primary)),
        # Offsets and lengths of four bytes, and no base.
        _full(b"iloc", struct.pack(">BBH", 0x44, 0, len(locations)) + b"".join(locations)),
        _full(b"iinf", count + b"".join(infos)),
        _full(b"iref", references) if references else b"",
        _properties([(number, item) for number, item in items if item.properties]),
        bytes(Box(b"grpl", container.groups)) if container.groups else b"",
    ]
    return _full(b"meta", b"".join(parts))


def _properties(items: list[tuple[int, Item]]) -> bytes:
    distinct = dict.fromkeys(bytes(box) for _, item in items for box in item.properties)
    indices = {box: index for index, box in enumerate(distinct, 1)}
    size = 1 if len(indices) < 128 else 2
    table = struct.pack(">I", len(items)) + b"".join(
        struct.pack(">HB", number, len(item.properties))
        + b"".join(
            (p.essential << 8 * size - 1 | indices[bytes(p)]).to_bytes(size, "big") for p in item.properties
        )
        for number, item in items
    )
    return bytes(
        Box(b"iprp", bytes(Box(b"ipco", b"".join(distinct))) + _full(b"ipma", table, flags=size - 1))
    )
