"""The manual holds together: its links resolve, every page can be found, and the guide is short."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "tests/journals/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
WORDS_A_MINUTE = 220


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)}


def links(page):
    """Yield the file and the anchor of each link within the checkout."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def broken_links(page):
    return [f"{file}#{anchor}" for file, anchor in links(page)
            if not file.exists() or (anchor and anchor not in anchors(file))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert broken_links(page) == []


def test_a_missing_page_or_heading_is_noticed(write):
    page = write("a.md", "# The `top`\n[good](#the-top) [bad](a.md#bottom) [worse](b.md)\n")
    assert [Path(link).name for link in broken_links(page)] == ["a.md#bottom", "b.md#"]


def test_the_readme_lists_every_page():
    assert set(ROOT.glob("docs/**/*.md")) <= {file for file, _ in links(ROOT / "README.md")}


def test_the_guide_is_read_in_twenty_minutes():
    words = sum(len(re.findall(r"\S*\w\S*", page.read_text()))
                for page in ROOT.glob("docs/guide/*.md"))
    assert words <= 20 * WORDS_A_MINUTE
