"""The examples in the manual and in docstrings run. Those of a page share their names and a folder."""

import doctest
import importlib
import re
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)
    assert "fastcc" in names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


WITH_EXAMPLES = [path for path in sorted(ROOT.glob("fastcc/**/*.py")) if ">>>" in path.read_text("utf-8")]


@pytest.mark.parametrize(
    "source", [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in WITH_EXAMPLES]
)
def test_docstring_examples_are_true(source):
    # Importing colour-science, as other tests do, switches NumPy to an old way of printing.
    with np.printoptions(legacy=False):
        failed, tried = doctest.testmod(importlib.import_module(source))
    assert tried and not failed
