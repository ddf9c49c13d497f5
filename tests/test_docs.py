"""Every relative link and image in the docs points to a file, and every anchor to a heading."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


@cache
def nodes(page: Path) -> list[SyntaxTreeNode]:
    return list(SyntaxTreeNode(MarkdownIt().enable("table").parse(page.read_text("utf-8"))).walk())


def anchors(page: Path) -> Iterator[str]:
    """GitHub's anchors: lower case, no punctuation, hyphens for spaces, and a number on each repeat."""
    seen: Counter[str] = Counter()
    for heading in (node for node in nodes(page) if node.type == "heading"):
        text = "".join(node.content for node in heading.walk() if node.type in ("text", "code_inline"))
        slug = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def broken_links(page: Path) -> Iterator[str]:
    for node in nodes(page):
        if node.type not in ("link", "image"):
            continue
        url = urlsplit(str(node.attrs["href" if node.type == "link" else "src"]))
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists() or (url.fragment and unquote(url.fragment) not in anchors(target)):
            yield url.geturl()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert list(broken_links(page)) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "# `ocelot diff` A/B\n\n[ok](#ocelot-diff-ab) [bad](page.md#gone) ![bad](gone.png)\n"
    )
    assert list(broken_links(page)) == ["page.md#gone", "gone.png"]
