"""The forms in which `gcsa detect` prints its results. Each yields lines."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from html import escape

from gcsa_lite.text.spans import Detection, Document, characters

Results = Iterable[tuple[Document, list[Detection]]]

_PAGE_TOP = """<!doctype html>
<html lang="zh"><meta charset="utf-8"><title>Flagged spans</title>
<style>
body { font: 16px/1.7 sans-serif; margin: 2em auto; max-width: 60em; padding: 0 1em }
table { border-collapse: collapse; width: 100% }
th, td { border-bottom: 1px solid #ddd; padding: .3em .8em; text-align: left; vertical-align: top }
td { white-space: pre-wrap }
mark { background: #fdd0a2 }
</style>
<table><tr><th>id</th><th>text</th><th>span, score, nearest entry</th></tr>"""


def _jsonl(results: Results) -> Iterator[str]:
    for document, detections in results:
        spans = [asdict(detection) | {"score": round(detection.score, 4)} for detection in detections]
        yield json.dumps({"id": document.id, "text": document.text, "spans": spans}, ensure_ascii=False)


def _mask(results: Results) -> Iterator[str]:
    for document, detections in results:
        flagged = characters(detections)
        masked = "".join("*" if place in flagged else character for place, character in enumerate(document.text))
        # A text's own line breaks would spoil one line a text.
        yield masked.replace("\r", " ").replace("\n", " ")


def _html(results: Results) -> Iterator[str]:
    yield _PAGE_TOP
    for document, detections in results:
        marked, done = "", 0
        for detection in detections:
            marked += f"{escape(document.text[done : detection.start])}<mark>{escape(detection.text)}</mark>"
            done = detection.end
        marked += escape(document.text[done:])
        notes = "\n".join(f"{detection.text}, {detection.score:.2f}, {detection.nearest}" for detection in detections)
        yield f"<tr><td>{escape(str(document.id))}</td><td>{marked}</td><td>{escape(notes)}</td></tr>"
    yield "</table></html>"


FORMATS: dict[str, Callable[[Results], Iterator[str]]] = {"jsonl": _jsonl, "mask": _mask, "html": _html}
