import re

import pytest

from tests.support.cache import REPO
from tests.support.reference import PAGE, reference

PAGES = [*sorted(REPO.glob("*.md")), *sorted(REPO.glob("docs/*.md"))]


def test_the_command_reference_is_current():
    assert PAGE.read_text() == reference(), "run: .venv/bin/python -m tests.support.reference"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme = (REPO / "README.md").read_text()
    assert [page.name for page in REPO.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
