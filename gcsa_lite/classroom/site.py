"""The course as a site that needs no network, in both languages. This module is its Sphinx extension too."""

import re
import shutil
import subprocess
import sys
import tomllib
from base64 import b64decode
from copy import deepcopy
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from docutils import nodes
from latex2mathml.converter import convert
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from nbgrader.utils import is_grade, is_solution
from sphinx.search.en import SearchEnglish

from gcsa_lite.classroom import notebooks
from gcsa_lite.classroom.notebooks import ONE_FILE, edition_in, read_notebook, relinked
from gcsa_lite.errors import GcsaError
from gcsa_lite.language import CHINESE, ENGLISH, language_of, tr
from gcsa_lite.outputs import output
from gcsa_lite.resources import BUNDLED_DATA, DOCS, NOTEBOOKS, TEMPLATES, sha256, template, write_whole

NUMBERED = "[0-9][0-9]_*"
# The theme links each page to the next, and papermill's parameters are no part of a lesson.
_LEFT_OUT = {"injected-parameters", "next-link"}
_FOLD = '<details class="solution">'


def write_site(out: Path, language: str = ENGLISH) -> None:
    """A page for each executed notebook in `out`. A subfolder has the other language, from its stored outputs."""
    paths = sorted(path for path in out.glob(f"{NUMBERED}.ipynb") if ".kept-" not in path.name)
    executed, other = {path.name: read_notebook(path) for path in paths}, ENGLISH if language == CHINESE else CHINESE
    if not all((edition_in(other, NOTEBOOKS) / name).exists() for name in executed):
        return _build(executed, language, out, twin="")
    for each, folder, twin in ((language, out, f"{other}/"), (other, out / other, "../")):
        stale = [name for name in executed if language_of(executed[name]) != each]
        stored = {name: read_notebook(edition_in(each, NOTEBOOKS) / name) for name in stale}
        _build(executed | stored, each, folder, twin)


def _build(lessons: dict[str, NotebookNode], language: str, out: Path, twin: str) -> None:
    """`twin` is the path to the other language's site, if there is one."""

    def unlinked(markdown: str) -> str:
        """A notebook that was not run has no page."""
        links = r"\[([^]]*)\]\([./]*(\d\d_\w+\.ipynb)\)"
        return re.sub(links, lambda link: link[0] if link[2] in lessons else link[1], relinked(markdown))

    with TemporaryDirectory() as scratch:
        source, built, chapters, profiles = Path(scratch, "source"), Path(scratch, "html"), [], set()
        shutil.copytree(DOCS, source / "docs", ignore=shutil.ignore_patterns(CHINESE) if language == ENGLISH else None)
        for doc in list(source.rglob("*.md")):
            write_whole(doc, unlinked(doc.read_text(encoding="utf-8")))
        shutil.copy(NOTEBOOKS / ONE_FILE, source)
        write_whole(source / "_static" / "site.css", template("site.css").render())
        for script in TEMPLATES.glob("*.js"):
            shutil.copy(script, source / "_static")
        # As a script, since a page that is opened from a file may not fetch one.
        write_whole(source / "_static" / "demo-data.js", b"const DEMO = " + (BUNDLED_DATA / "demo.json").read_bytes())
        for name, notebook in lessons.items():
            statuses = {cell.metadata.get("papermill", {}).get("status", "completed") for cell in notebook.cells}
            chapters.append((Path(name).stem, statuses == {"completed"}))
            stored = {"parameters": {"profile": "sample"}}
            profiles.add(notebook.metadata.get("papermill", stored).get("parameters", {}).get("profile"))
            page = for_readers(notebook, Path(name).stem, source / "_static")
            for cell in page.cells:
                cell.source = unlinked(cell.source)
            nbformat.write(page, source / name)
        contents = template("contents.md", language).render(chapters=chapters, profiles=sorted(filter(None, profiles)))
        write_whole(source / "index.md", contents)
        settings = tomllib.loads(template("sphinx.toml", language).render(twin=twin))
        write_whole(source / "conf.py", f"import gc; gc.set_threshold(100_000); globals().update({settings})")
        command = [sys.executable, "-P", "-m", "sphinx", "-q", "-d", f"{scratch}/trees", str(source), str(built)]
        if (done := subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")).returncode:
            raise GcsaError(f"the notebooks are in {out}, but their pages could not be built: {done.stderr[-500:]}")
        for file in (path for path in built.rglob("*") if path.is_file()):
            with output(out / file.relative_to(built)) as draft:
                shutil.copyfile(file, draft)


def for_readers(executed: NotebookNode, name: str, figures: Path) -> NotebookNode:
    """As the handout, but with the lesson's outputs, and each solution folded under its question."""
    notebook, language = deepcopy(executed), language_of(executed)
    notebooks.remove_widgets(notebook)
    cells = [] if notebooks.title_of(notebook) else [new_markdown_cell(f"# {name}")]
    for cell, blank in zip(notebook.cells, notebooks.without_solutions(notebook).cells, strict=True):
        if not _LEFT_OUT.isdisjoint(notebooks.tags_of(cell)):
            continue
        if is_solution(cell):
            cells += [blank, _folded(cell, language)] if cell.cell_type == "code" else [_folded(cell, language)]
        elif cell.cell_type != "code":
            cells.append(blank)
        elif is_grade(cell):
            # Under the fold, a check would look like the solution itself.
            cells.insert(-1 if cells and cells[-1].source.startswith(_FOLD) else len(cells), blank)
        else:
            cell.outputs = [_with_alt_text(shown, figures) for shown in cell.outputs if shown.get("name") != "stderr"]
            cells.append(cell)
    notebook.cells = cells
    return notebook


def _folded(solution: NotebookNode, language: str) -> NotebookNode:
    text = "\n".join(line for line in solution.source.splitlines() if not line.strip().endswith(" SOLUTION"))
    body = f"````python\n{text}\n````" if solution.cell_type == "code" else text
    summary = tr("Solution", language=language)
    return new_markdown_cell(f"{_FOLD}<summary>{summary}</summary>\n\n{body}\n\n</details>")


def _with_alt_text(shown: NotebookNode, figures: Path) -> NotebookNode:
    """The course's style gives each figure a description as its plain text. As a file, it can be opened alone."""
    if "image/png" in shown.get("data", {}):
        png = figures / f"{sha256(shown.data['image/png'])[:16]}.png"
        alt = escape(shown.data.get("text/plain", ""))
        png.write_bytes(b64decode(shown.data["image/png"]))
        shown.data = {"text/html": f'<img src="_static/{png.name}" alt="{alt}">'}
    return shown


def _write_math(writer: Any, node: nodes.math | nodes.math_block) -> None:
    mathml = convert(node.astext(), display="inline" if isinstance(node, nodes.math) else "block")
    writer.body.append(mathml if isinstance(node, nodes.math) else f'<div class="equation">{mathml}</div>')
    raise nodes.SkipNode


class PairSearch(SearchEnglish):
    """Chinese is cut into characters and pairs. A browser has no jieba, and must cut a query as we cut the pages."""

    js_splitter_code = r"""var splitQuery = query =>
        [...query.matchAll(/(?=([一-鿿]{2}))|(?<![一-鿿])[一-鿿](?![一-鿿])|(?:(?![一-鿿])[\p{L}\p{N}_])+/gu)]
        .map(match => match[1] ?? match[0]);"""

    def split(self, text: str) -> list[str]:
        return re.findall(r"[一-鿿]|[^\W一-鿿]+", text) + re.findall("(?=([一-鿿]{2}))", text)


def _twin_of(page: str, language: str) -> tuple[str, str]:
    """Its name in the other site, and the link's text. The glossary has no twin, and leads to the home page."""
    name = page.rpartition("/")[2]
    if language == ENGLISH:
        return f"docs/{CHINESE}/{name}" if (DOCS / CHINESE / f"{name}.md").exists() else page, "中文"
    return page if page == name else f"docs/{name}" if (DOCS / f"{name}.md").exists() else "index", "English"


def _finish_page(app: Any, page: str, _: str, context: dict[str, Any], __: object) -> None:
    """Lead to its twin, let each figure open at full size, and give pandas's tables the manual's style."""
    body = re.sub(r'<img [^>]*?src="([^"]+)"[^>]*>', r'<a href="\1">\g<0></a>', context.get("body", ""))
    body = re.sub(r'<table (border="\d" )?class="dataframe"', '<table class="dataframe docutils"', body)
    if context["twin"]:
        twin, name = _twin_of(page, app.config.language)
        body = f'<a class="twin" href="{"../" * page.count("/")}{context["twin"]}{twin}.html">{name}</a>{body}'
    context["body"] = body


def setup(app: Any) -> None:
    app.add_html_math_renderer("mathml", (_write_math, None), (_write_math, None))
    app.add_search_language(PairSearch)
    app.connect("html-page-context", _finish_page)
