"""Imports run one way, and the package's public names are there."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import fastcc

ROOT = Path(__file__).resolve().parents[1]
# Each package may use those before it.
ORDER = ["kernels", "colour", "frames", "models", "maps", "tracking", "balancing", "io", "training", "cli"]


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts if parts[0] == "fastcc" else ("fastcc", *parts)).removesuffix(".__init__")


SOURCES = {module_name(path): path for top in ("fastcc", "kernels") for path in ROOT.glob(f"{top}/**/*.py")}


def imports(path):
    """The module and name of each import in a file, even of those in functions or only for types."""
    package = module_name(path.with_name("__init__.py")).split(".")
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            yield from ((".".join(filter(None, [*base, node.module])), alias.name) for alias in node.names)


def home_of(module, name):
    """The module that an import loads, through the stub of a package with lazy names."""
    if f"{module}.{name}" in SOURCES:
        return f"{module}.{name}"
    if module in SOURCES and (stub := SOURCES[module].with_suffix(".pyi")).exists():
        return next((home_of(*entry) for entry in imports(stub) if entry[1] == name), module)
    return module


USES = {name: {home_of(*entry) for entry in imports(path)} & set(SOURCES) for name, path in SOURCES.items()}


def package_of(module):
    name = f"{module}.".split(".")[1]
    return name if name in ORDER else None


def packages_reached(module, seen):
    """A top-level module passes on what it imports."""
    for used in USES[module] - seen:
        seen.add(used)
        if package_of(used):
            yield used
        else:
            yield from packages_reached(used, seen)


def test_every_package_has_a_place_in_the_order():
    assert {path.parent.name for path in ROOT.glob("fastcc/*/__init__.py")} | {"kernels"} == set(ORDER)


def test_a_package_imports_only_those_before_it():
    against_the_flow = [
        (module, used)
        for module in filter(package_of, USES)
        for used in packages_reached(module, set())
        if ORDER.index(package_of(used)) > ORDER.index(package_of(module))
    ]
    assert against_the_flow == []


def test_no_imports_run_in_a_circle():
    assert set(graphlib.TopologicalSorter(USES).static_order()) == set(SOURCES)


def test_kernels_import_only_kernels_and_in_the_way_that_the_cache_follows():
    for module in (module for module in USES if package_of(module) == "kernels"):
        followed = re.findall(r"^from \.(\w+) import", SOURCES[module].read_text("utf-8"), re.MULTILINE)
        assert USES[module] == {f"fastcc.kernels.{name}" for name in followed}, module


def test_a_plain_import_reaches_io_and_loads_nothing_heavy_before_then():
    script = """
import sys, fastcc
assert fastcc.__version__ and not {"numpy", "numba"} & set(sys.modules)
assert fastcc.io.read is fastcc.read
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_every_listed_name_exists():
    for package in (fastcc, fastcc.io):
        assert dir(package) and all(hasattr(package, name) for name in dir(package))


def test_the_version_is_the_changelogs_newest():
    headings = re.findall(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)
    assert fastcc.__version__ == headings[0]
