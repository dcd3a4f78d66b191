"""The manual's links, and the pages that the source names, lead somewhere."""

import re

from support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    prose = re.sub(r"^    .*|`[^`\n]*`", "", page.read_text(), flags=re.MULTILINE)
    for link in re.findall(r"\]\(([^)\s]+)\)", prose):
        if not re.match(r"\w+:", link):
            path, _, anchor = link.partition("#")
            yield link, (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_to_a_page_and_its_heading():
    broken = [f"{page.relative_to(ROOT)}: {link}"
              for page in PAGES for link, target, anchor in links(page)
              if not target.exists() or anchor and anchor not in anchors(target)]
    assert not broken


def test_every_page_is_linked_from_another():
    linked = {target for page in PAGES for _, target, _ in links(page) if target != page}
    assert not set(PAGES) - linked - {ROOT / "README.md"}


def test_pages_named_in_the_source_exist():
    sources = [path for folder in ("src", "include", "fuzz")
               for path in (ROOT / folder).rglob("*.[ch]")]
    named = {name for path in sources for name in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert named and not [name for name in named if not (ROOT / name).exists()]
