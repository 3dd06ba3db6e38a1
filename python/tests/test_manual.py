"""The manual's code runs, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FILES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES = {file.relative_to(ROOT).as_posix(): file.read_text(encoding="utf-8") for file in FILES}
BLOCKS = {
    f"{name}-{number}": block
    for name, text in PAGES.items()
    for number, block in enumerate(re.findall(r"```python\n(.*?)```", text, re.DOTALL), 1)
}
EXTRAS = {
    "dask": "dask.dataframe",
    "pandas": "pandas",
    "polars": "polars",
    "torch": "torch",
    "torch_geometric": "torch_geometric",
}


def prose(text):
    return re.sub(r"```.*?```", "", text, flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("block", BLOCKS.values(), ids=BLOCKS)
def test_python_code_runs(block):
    for package in EXTRAS.keys() & re.findall(r"^(?:from|import) (\w+)", block, re.MULTILINE):
        pytest.importorskip(EXTRAS[package])
    assert "assert " in block
    exec(block, {})


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if "```rust" in text])
def test_rust_code_is_among_the_doctests(name):
    assert f'include_str!("../{name}")' in (ROOT / "host/lib.rs").read_text(encoding="utf-8")
    assert not re.search(r"```rust\S", PAGES[name]), "a block is marked not to run"


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    page = ROOT / name
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(PAGES[name])):
        target = page.parent / path if path else page
        if not target.exists() or anchor and anchor not in anchors(target):
            broken.append(f"{path}#{anchor}")
    assert not broken
