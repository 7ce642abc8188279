"""BIO and BMES files: a token and its tag on each line, and a blank line after each sentence."""

import re
from collections.abc import Iterator
from itertools import groupby

from gcsa_lite.charsets import Lines
from gcsa_lite.errors import GcsaError, check_text
from gcsa_lite.files.tables import TextRow
from gcsa_lite.text.spans import Document

# The token may be a space. Other columns, such as a part of speech, may stand before the tag.
_LINE = re.compile(
    r"(?:\s*(?P<token>\S+)\s+(?:\S+\s+)*?|(?P<space>\s)\s*)(?:O|(?P<place>[BIMES])(?:[-_](?P<kind>\S+))?)\s*"
)
_SUFFIXES = (".bio", ".bioes", ".bmes", ".conll")


def holds_tags(lines: Lines) -> bool:
    """By its name, or by its first lines: each must end in a tag, and some token must be one character."""
    if (suffix := lines.path.suffix.lower()) in (*_SUFFIXES, ".csv", ".json", ".jsonl", ".xlsx"):
        return suffix in _SUFFIXES
    start = [_LINE.fullmatch(line) for line in lines.start().split("\n")[:20] if line.strip()]
    return len(start) > 2 and all(start) and any(found and len(found["token"] or "") == 1 for found in start)


def tagged_rows(lines: Lines) -> Iterator[TextRow]:
    """Every kind of span is sensitive. Tokens are joined as Chinese is written, with a space only in Latin text."""
    sentences = (group for is_blank, group in groupby(lines, str.isspace) if not is_blank)
    for number, sentence in enumerate(sentences, start=1):
        text, token, spans, open_kind = "", "", list[dict[str, int]](), None
        for line in (line for line in sentence if not line.startswith("-DOCSTART-")):
            if not (found := _LINE.fullmatch(line)):
                raise GcsaError(f"{lines.path}, line {lines.number}: expected a token and a tag such as O or B-NAME")
            previous, token, kind = token, found["token"] or found["space"], found["kind"] or ""
            text += " " if _are_latin_words(previous, token) else ""
            start, text = len(text), text + token
            if found["place"] in ("I", "M", "E") and kind == open_kind:
                spans[-1]["end"] = len(text)
            elif found["place"]:
                spans.append({"start": start, "end": len(text)})
            open_kind = kind if found["place"] in ("B", "I", "M") else None
        check_text(text, place := f"{lines.path}, sentence {number}")
        if text:
            yield TextRow(Document(number, text), {"text": text, "spans": spans}, place)


def _are_latin_words(first: str, second: str) -> bool:
    """Two single letters are parts of one word, in a file with a line for each character."""
    return len(first + second) > 2 and all(re.fullmatch(r"\w+", token, re.ASCII) for token in (first, second))
