import re
from html import unescape
from urllib.parse import unquote

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_output
from nbgrader.utils import is_solution

from gcsa_lite.classroom.handout import write_handout
from gcsa_lite.classroom.notebooks import read_masters
from gcsa_lite.classroom.site import for_readers
from gcsa_lite.resources import NOTEBOOKS

MASTERS = read_masters(NOTEBOOKS)
ROOT = NOTEBOOKS.parent


@pytest.mark.parametrize("name", MASTERS)
def test_a_page_folds_its_solutions_and_has_no_hidden_test_bar_or_figure_without_alt_text(name, tmp_path):
    executed = nbformat.from_dict(MASTERS[name])
    executed.cells.append(new_code_cell("profile = 'injected'", metadata={"tags": ["injected-parameters"]}))
    executed.cells.append(new_code_cell("1", outputs=[new_output("stream", name="stderr", text="a frozen bar")]))
    page = for_readers(executed, name, tmp_path)
    text = nbformat.writes(page)
    assert not [word for word in ("SOLUTION", "HIDDEN", "marking examples", "injected", "a frozen bar") if word in text]
    folded = [cell for cell in page.cells if cell.source.startswith('<details class="solution">')]
    assert len(folded) == sum(map(is_solution, executed.cells))
    assert text.count("<img ") == text.count('alt=\\"Figure: ') >= 6 and "Figure: ." not in text


def markdown_of(path):
    if path.suffix == ".md":
        return re.sub(r"```.*?```", "", path.read_text("utf-8"), flags=re.DOTALL)
    return "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown")


def dead_links(pages, anchors_in):
    dead = []
    for page in pages:
        for file, section in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", markdown_of(page)):
            target = page.parent / file if file else page
            if not target.exists() or (section and section not in anchors_in(markdown_of(target))):
                dead.append((page.name, file, section))
    return dead


def slugs(markdown):
    headings = re.findall(r"^#+ (.+)", markdown, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_no_link_in_the_repository_is_dead():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *NOTEBOOKS.glob("*.ipynb"), *NOTEBOOKS.glob("zh/*.ipynb")]
    assert dead_links(pages, slugs) == []


@pytest.mark.parametrize("language", ["en", "zh"])
def test_no_link_in_the_lab_is_dead(tmp_path, language):
    write_handout(NOTEBOOKS, tmp_path, language=language)
    pages = [*tmp_path.rglob("*.md"), *tmp_path.glob("*.ipynb")]
    assert len(pages) > 30 and dead_links(pages, lambda text: map(unquote, re.findall('id="(.*?)"', text))) == []


def test_no_link_on_the_site_is_dead_and_each_page_leads_to_its_twin(built_site):
    pages = {path.resolve(): path.read_text("utf-8") for path in built_site.rglob("*.html")}
    dead = []
    for page, html in pages.items():
        for file, section in re.findall(r'(?:href|src)="(?!https?:|data:|#svg-)([^"#?]*)(?:\?[^"#]*)?#?([^"]*)"', html):
            target = (page.parent / unquote(file)).resolve() if file else page
            if not target.exists() or (section and f'id="{unquote(unescape(section))}"' not in pages[target]):
                dead.append((page.name, file, section))
        assert html.count('class="twin"') == 1 or page.stem == "search", page
    assert len(pages) > 60 and dead == []
    assert "docs/results.html#findings" in pages[(built_site / "index.html").resolve()]
