"""`labels.csv`, as people and spreadsheets save it."""

import csv
import io
import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import FastccError

LIGHT = ("r", "g", "b")
CARD = ("card_x", "card_y", "card_width", "card_height")
EXPOSURE = ("shutter", "f_number", "iso")
_NUMERIC = (*LIGHT, *CARD, *EXPOSURE, "black", "white")
_PATHS = ("file", "map", "mask")
_GROUPS = ("camera", "fold")
_SYNONYMS = {
    "filename": "file",
    "file_name": "file",
    "red": "r",
    "green": "g",
    "blue": "b",
    "aperture": "f_number",
    "fnumber": "f_number",
    "black_level": "black",
    "white_level": "white",
}
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")
# 1,234 and 1.234 are each a thousand or so in one half of the world, and about one in the other.
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = r"\+?(\d{{1,3}}([{grouping} '’]\d{{3}})+|\d*)([{mark}]\d*)?(e[-+]?\d+)?"  # noqa: RUF001


@dataclass
class Label:
    """One image's row. `place` says where it is written, and absent cells are left out."""

    place: str
    text: dict[str, str]
    numbers: dict[str, float] = field(default_factory=dict)

    def group(self, columns: tuple[str, ...]) -> list[float] | None:
        """Cells that come all together or not at all."""
        values = [self.numbers[column] for column in columns if column in self.numbers]
        if 0 < len(values) < len(columns):
            raise FastccError(f"give all of {', '.join(columns)}, or none")
        return values or None


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise FastccError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"') from error
    except OSError as error:
        raise FastccError(f"cannot read {path}: {error.strerror}") from error


def read_labels(path: Path) -> list[Label]:
    try:
        delimiter, rows = _rows(path)
    except csv.Error as error:
        raise FastccError(f"{path} is not valid CSV: {error}") from error
    if not rows:
        raise FastccError(f"{path} has a header but no rows; add one for each image")
    mark = _decimal_mark(rows, delimiter)
    pattern = re.compile(_NUMBER.format(mark=mark, grouping="," if mark == "." else "."))
    labels = []
    for place, cells in rows:
        numbers = {
            name: _number(cell, pattern, mark, f"{place}, column {name}")
            for name, cell in cells.items()
            if name in _NUMERIC and cell.lower() not in _MISSING
        }
        text = {name: cells[name] for name in _PATHS if cells.get(name)}
        # A no-break or doubled space must not make a second camera.
        text |= {name: " ".join(cells[name].split()) for name in _GROUPS if cells.get(name)}
        labels.append(Label(place, text, numbers))
    return labels


def _rows(path: Path) -> tuple[str, list[tuple[str, dict[str, str]]]]:
    lines = list(io.StringIO(read_text(path)))
    start, delimiter, header = _header(lines, path)
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = []
    for row in reader:
        cells = [cell.strip() for cell in row]
        place = f"{path}, line {start + 1 + reader.line_num}"
        if any(cells[len(header) :]):
            raise FastccError(f"{place} has more cells than the header; quote any that hold {delimiter!r}")
        named = dict(zip(header, cells, strict=False))
        if any(cells) and _column(named.get("file", "")) != "file":
            if not named.get("file"):
                raise FastccError(f"{place} names no file")
            rows.append((place, named))
    return delimiter, rows


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """The first line that names the columns, below any title, and the delimiter that it uses."""
    for index, line in enumerate(lines):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [_column(cell) for cell in cells]
            if "file" in header and {"r", "map", "card_x"} & set(header):
                if twice := [name for name in (*_NUMERIC, *_PATHS, *_GROUPS) if header.count(name) > 1]:
                    raise FastccError(f"{path} has the column {twice[0]} twice; keep one")
                while not header[-1]:
                    header.pop()
                return index, delimiter, header
    raise FastccError(f"{path} needs a header with file, and then r, g, b, or map, or {', '.join(CARD)}")


def _column(cell: str) -> str:
    name = re.sub(r"[\s-]+", "_", cell.strip().lower())
    return _SYNONYMS.get(name, name)


def _decimal_mark(rows: list[tuple[str, dict[str, str]]], delimiter: str) -> str:
    """One mark holds for the whole file. Any number that can be read only one way settles it."""
    doubtful = None
    for place, cells in rows:
        for cell in (cells.get(name, "") for name in _NUMERIC):
            if _AMBIGUOUS.fullmatch(cell):
                if delimiter == ";" or "," in cell:
                    doubtful = doubtful or (place, cell)
            elif (marks := re.findall(r"[.,]", cell)) and marks.count(marks[-1]) == 1:
                return marks[-1]
    if doubtful:
        raise FastccError(
            f"{doubtful[0]}: {doubtful[1]} may have a decimal mark or a thousands separator; "
            "remove the separator, or add a zero after the decimals"
        )
    return "."


def _number(cell: str, pattern: re.Pattern[str], mark: str, place: str) -> float:
    """Also reads exposures as photographers write them: 1/250 and f/2.8."""
    parts = re.sub(r"\s", " ", cell.lower()).removeprefix("f/").split("/")
    try:
        if len(parts) <= 2 and all(map(pattern.fullmatch, parts)):
            values = [float(re.sub(rf"[^\de+{mark}-]", "", part).replace(",", ".")) for part in parts]
            return values[0] / math.prod(values[1:])
    except (ValueError, ZeroDivisionError):
        pass
    raise FastccError(f"{place}: {cell!r} should be a number such as 0{mark}5, and not negative")
