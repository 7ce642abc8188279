"""The forms in which `gcsa detect` prints its results."""

import json
import re
from collections.abc import Callable, Sequence
from html import escape
from typing import NamedTuple

from gcsa_lite.text.spans import Detection, Document

# Printed as they are, these would start a new line in some readers, or give a terminal orders.
_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")

_PAGE_TOP = """<!doctype html>
<html lang="zh"><meta charset="utf-8"><title>Flagged spans</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 16px/1.7 sans-serif; margin: 2em auto; max-width: 70em; padding: 0 1em }
table { border-collapse: collapse; table-layout: fixed; width: 100% }
th, td { border-bottom: 1px solid #ddd; padding: .3em .8em; text-align: left; vertical-align: top }
td { overflow-wrap: anywhere; white-space: pre-wrap }
th:first-child { width: 12% }
mark { background: #fdd0a2 }
small { background: #eee; border-radius: .3em; color: #444; margin: 0 .25em; padding: 0 .35em; user-select: none }
#only-flagged:checked ~ table .clean { display: none }
</style>
<h1>Flagged spans</h1>
<p>After each <mark>span</mark> come its <small>score · nearest entry · category</small>.</p>
<input type="checkbox" id="only-flagged"> <label for="only-flagged">Show only the texts that have a span</label>
<table><tr><th>id</th><th>text</th></tr>
"""


class Format(NamedTuple):
    """`line` gives one text's output, which stands between `top` and `bottom`."""

    line: Callable[[Document, Sequence[Detection]], str]
    top: str = ""
    bottom: str = ""


def _jsonl(document: Document, detections: Sequence[Detection]) -> str:
    spans = [vars(detection) | {"score": round(detection.score, 4)} for detection in detections]
    line = json.dumps({"id": document.id, "text": document.text, "spans": spans}, ensure_ascii=False)
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", line)


def _mask(document: Document, detections: Sequence[Detection]) -> str:
    return _CONTROLS.sub(" ", _rewritten(document.text, detections, str, lambda detection: "*" * len(detection)))


def _html(document: Document, detections: Sequence[Detection]) -> str:
    marked = _rewritten(document.text, detections, escape, _marked)
    return f"<tr{'' if detections else ' class=clean'}><td>{escape(str(document.id))}</td><td>{marked}</td></tr>"


def _marked(detection: Detection) -> str:
    note = " · ".join(filter(None, [f"{detection.score:.2f}", detection.nearest, detection.category]))
    return f"<mark>{escape(detection.text)}</mark><small><bdi>{escape(note)}</bdi></small>"


def _rewritten(
    text: str, detections: Sequence[Detection], plain: Callable[[str], str], flagged: Callable[[Detection], str]
) -> str:
    parts, done = [], 0
    for detection in detections:
        parts += [plain(text[done : detection.start]), flagged(detection)]
        done = detection.end
    return "".join([*parts, plain(text[done:])])


FORMATS = {"jsonl": Format(_jsonl), "mask": Format(_mask), "html": Format(_html, _PAGE_TOP, "</table></html>\n")}
