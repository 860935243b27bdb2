"""Looking at folders, and editing what is in them."""

from pathlib import Path

from fastcc.io import balance_files


def tree(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def actions(*arguments, **options):
    options.setdefault("model", "gray-world")
    return [outcome.error or outcome.action for outcome in balance_files(*arguments, **options)]


def rate(path):
    """Add a comment to a JPEG and change nothing else, as a rating does."""
    data = Path(path).read_bytes()
    Path(path).write_bytes(data[:2] + b"\xff\xfe\0\x095 stars" + data[2:])
