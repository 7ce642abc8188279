"""Keep the Chinese edition in step with the English, through gettext catalogues.

Usage: python tools/translate.py

It adds each new English message to its catalogue, and lists those that need a translation. When none does, it
writes notebooks/zh and docs/zh. Code is never translated: only its comments and its strings are messages.
"""

import ast
import io
import json
import re
import subprocess
import sys
import tokenize
from collections.abc import Callable, Iterator
from pathlib import Path

import nbformat
from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

from gcsa_lite.language import CHINESE, LOCALE
from gcsa_lite.moderation import recorded_topic_results
from gcsa_lite.reproduction import load_kinds, recorded_results, tables
from gcsa_lite.reproduction.claims import CLAIMS, PARTS, STRONGEST_FIRST
from gcsa_lite.resources import DOCS, NOTEBOOKS
from gcsa_lite.training import load_dataset

ROOT = Path(__file__).resolve().parents[1]
CATALOGUES = ROOT / "translations" / CHINESE
MESSAGES = LOCALE / f"{CHINESE}.po"
SOURCES = [*sorted(NOTEBOOKS.glob("*.ipynb")), *(DOCS / f"{page}.md" for page in ("install", "teaching", "topics"))]
_TOOLS_COMMENT = re.compile("### |# noqa")

# It is given a message, and the place where that stands.
Translate = Callable[[str, str], str]


def catalogue_of(source: Path) -> Path:
    return CATALOGUES / f"{source.stem}.po"


def twin_of(source: Path) -> Path:
    return source.parent / CHINESE / source.name


def translated_code(code: str, translate: Callable[[str], str]) -> str:
    """In an f-string's message, each value stands in its braces."""
    lines, edits = code.encode().splitlines(keepends=True), []

    def offset(line: int, column: int) -> int:
        return sum(map(len, lines[: line - 1])) + column

    for node in _strings(ast.parse(code)):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        text = "".join(str(part.value) if isinstance(part, ast.Constant) else ast.unparse(part) for part in parts)
        if isinstance(node, ast.JoinedStr):  # unparse writes 1e9 out in full
            text = re.sub(r"/ 1(0{3,})\.0\b", lambda number: f"/ 1e{len(number[1])}", text)
        has_words = any(re.search("[A-Za-z]{2}", str(n.value)) for n in ast.walk(node) if isinstance(n, ast.Constant))
        if has_words and (chinese := translate(text)) != text:
            literal = "f" * isinstance(node, ast.JoinedStr) + json.dumps(chinese, ensure_ascii=False)
            end = offset(node.end_lineno or 0, node.end_col_offset or 0)
            edits.append((offset(node.lineno, node.col_offset), end, literal))
    for token in tokenize.generate_tokens(io.StringIO(code).readline):
        if token.type == tokenize.COMMENT and not _TOOLS_COMMENT.match(token.string):
            start = offset(token.start[0], len(token.line[: token.start[1]].encode()))
            edits.append((start, start + len(token.string.encode()), translate(token.string)))
    result = code.encode()
    for start, end, replacement in sorted(edits, reverse=True):
        result = result[:start] + replacement.encode() + result[end:]
    return result.decode()


def _strings(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        yield node
    else:
        for child in ast.iter_child_nodes(node):
            yield from _strings(child)


def translated_notebook(source: Path, translate: Translate) -> nbformat.NotebookNode:
    notebook = nbformat.read(source, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.source = translated_code(cell.source, lambda text, place=cell.id: translate(text, place))  # type: ignore[misc]
        else:
            cell.source = translate(cell.source, cell.id)
        cell.metadata.lang = CHINESE
    return notebook


def translated_page(source: Path, translate: Translate) -> str:
    """A message is a section, from one heading to the next."""
    sections = re.split(r"\n\n(?=##+ (?!BEGIN|END))", source.read_text(encoding="utf-8").strip())
    return "\n\n".join(translate(section, section.partition("\n")[0].strip("# ")) for section in sections) + "\n"


def messages_of(source: Path) -> dict[str, str]:
    """Each message, with the first place where it stands."""
    messages: dict[str, str] = {}

    def note(text: str, place: str) -> str:
        messages.setdefault(text, place)
        return text

    (translated_page if source.suffix == ".md" else translated_notebook)(source, note)
    return messages


def package_messages() -> dict[str, str]:
    """Those given to `tr` and `Message`, and the names in the results, which figures and tables show."""
    methods = [("**.py", "python"), ("templates/*", "jinja2.ext:babel_extract")]
    found = extract_from_dir(ROOT / "gcsa_lite", methods, keywords={"tr": None, "Message": None})
    messages = {str(message): file for file, _, message, _, _ in found}
    results = recorded_results()
    methods_shown = results.method[results.seed.notna() & (results.experiment != "tuning")]
    names = [*methods_shown, *CLAIMS.values(), *STRONGEST_FIRST, *(part.name for part in PARTS), *_labels()]
    return messages | {name: "results" for name in names if re.search("[a-z]{2}", name) and name not in messages}


def _labels() -> Iterator[str]:
    yield from ("accuracy", "new kinds", "about 50", "game", "position", "scene", "abuse", "topic model")
    yield from recorded_topic_results().topic
    yield from (str(document.kind) for document in load_dataset("sample").train)
    yield from (kind for sentence in load_kinds()["train"] for kind in sentence.spans)
    for name in dir(tables):
        if name.endswith("_table") or name == "verdicts_by_seed":
            table = getattr(tables, name)(recorded_results())
            yield from (label for label in (*table.columns, *table.index) if isinstance(label, str))


def read_catalogue(path: Path) -> Catalog:
    if not path.exists():
        return Catalog(locale="zh_Hans", project="gcsa-lite", fuzzy=False, header_comment="# Translated by a model.")
    with path.open("rb") as file:
        return read_po(file)


def faults(path: Path, messages: dict[str, str]) -> list[str]:
    """The messages that lack a translation, and the translations of messages that are gone."""
    catalogue = read_catalogue(path)
    ready = {entry.id for entry in catalogue if entry.string and not entry.fuzzy and not entry.context}
    stale = [f"{path.name}, {place}: translate {text[:70]!r}" for text, place in messages.items() if text not in ready]
    return stale + [f"{path.name}: {e.id[:70]!r} is gone" for e in catalogue if e.id and e.id not in messages]


def update_catalogue(path: Path, messages: dict[str, str]) -> None:
    """A message that has changed keeps its old translation, marked as fuzzy. One with a context holds in that cell."""
    catalogue, template = read_catalogue(path), Catalog()
    template.creation_date = catalogue.creation_date
    for text, place in messages.items():
        template.add(text, auto_comments=[place])
    for entry in catalogue:
        if entry.context and entry.id in messages:
            template.add(entry.id, context=entry.context)
    catalogue.update(template, keep_user_comments=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        write_po(file, catalogue, width=120, ignore_obsolete=True)


def translator_of(source: Path) -> Translate:
    known = {(entry.id, entry.context): str(entry.string) for entry in read_catalogue(catalogue_of(source))}
    return lambda text, place: known.get((text, place)) or known[text, None]


def chinese_notebook(source: Path) -> nbformat.NotebookNode:
    """Formatted by ruff. A cell keeps its stored outputs only while its code is the same."""
    draft, twin = nbformat.writes(translated_notebook(source, translator_of(source))), twin_of(source)
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(twin)]
    notebook = nbformat.reads(subprocess.check_output(command, input=draft, encoding="utf-8"), 4)
    stored = nbformat.read(twin, as_version=4).cells if twin.exists() else []
    outputs = {(cell.id, cell.source): cell.get("outputs", []) for cell in stored}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = outputs.get((cell.id, cell.source), [])
    return notebook


def every_catalogue() -> dict[Path, dict[str, str]]:
    return {MESSAGES: package_messages()} | {catalogue_of(source): messages_of(source) for source in SOURCES}


if __name__ == "__main__":
    to_do = []
    for catalogue_path, its_messages in every_catalogue().items():
        update_catalogue(catalogue_path, its_messages)
        to_do += faults(catalogue_path, its_messages)
    if to_do:
        sys.exit("\n".join(to_do))
    for original in SOURCES:
        twin_of(original).parent.mkdir(exist_ok=True)
        if original.suffix == ".md":
            twin_of(original).write_bytes(translated_page(original, translator_of(original)).encode())
        else:
            nbformat.write(chinese_notebook(original), twin_of(original))
