"""How far a student has come, from what the checks printed in the saved notebooks.

It reads the files as plain JSON, since importing nbformat and nbgrader would take seconds.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gcsa_lite.charsets import read_text
from gcsa_lite.course.checks import CHECKED, fingerprint
from gcsa_lite.errors import GcsaError
from gcsa_lite.language import ENGLISH, Message, language_of, tr

DONE, WRONG, UNCHECKED, UNTOUCHED = Message("done"), Message("wrong"), Message("not checked"), Message("untouched")
STATES = (DONE, WRONG, UNCHECKED, UNTOUCHED)


def progress_report(folder: Path) -> str:
    paths = sorted(folder.glob("[!.]*.ipynb"))
    if not paths:
        raise GcsaError(f"there are no notebooks in {folder}; name the folder of your copy of the course")
    lines, every_state, language = [], list[str](), ENGLISH
    for path in paths:
        try:
            notebook = json.loads(read_text(path))
            exercises, language = list(_exercises(notebook["cells"])), max(language, language_of(notebook))
        except (ValueError, LookupError, TypeError, AttributeError):
            lines.append(Message("{}: not a notebook that can be read", path.name))
            continue
        if states := [state for state, _ in exercises]:
            lines.append(Message("{}: {} of {} done", path.name, states.count(DONE), len(states)))
            lines += [Message("  {:12}{}", state, title) for state, title in exercises]
            every_state += states
    shown = [state for state in STATES if state == DONE or state in every_state]
    counts = (tr("{} {}", every_state.count(state), state, language=language) for state in shown)
    total = Message("In all, of {} exercises: {}.", len(every_state), tr(", ", language=language).join(counts))
    return "\n".join(tr(line, language=language) for line in (total, *lines))


def _exercises(cells: list[Any]) -> Iterator[tuple[str, str]]:
    """The state and the title of each. A cell that was split or copied is still one exercise."""
    title, answers = "", dict[str, tuple[str, list[Any]]]()
    for cell in cells:
        marks = cell["metadata"].get("nbgrader", {})
        if cell["cell_type"] == "markdown":
            title = [title, *re.findall(r"^#+ (.+)", "".join(cell["source"]), re.MULTILINE)][-1]
        elif cell["cell_type"] == "code" and marks.get("solution"):
            name = str(marks["grade_id"])
            answers.setdefault(name, (title or name.removesuffix("-answer"), []))[1].append(cell)
            title = ""
    for title, pieces in answers.values():
        yield min(map(_state, pieces), key=STATES.index), title


def _state(answer: Any) -> str:
    """JupyterLab keeps a cell's outputs when it is edited, so a verdict counts only with this source's fingerprint."""
    source, marks, outputs = "".join(answer["source"]), answer["metadata"]["nbgrader"], answer["outputs"]
    # nbgrader's checksum of an answer's cell, from when it was handed out.
    handed_out = hashlib.md5(f"{source}codeFalseTrueFalse{marks['grade_id']}".encode(errors="replace"))
    if handed_out.hexdigest() == marks.get("checksum"):
        return UNTOUCHED
    if any(output["output_type"] == "error" for output in outputs):
        return WRONG
    verdicts = [verdict for output in outputs if (verdict := output.get("metadata", {}).get(CHECKED))]
    if not verdicts or any(verdict["cell"] != fingerprint(source) for verdict in verdicts):
        return UNCHECKED
    return DONE if all(verdict["is_right"] for verdict in verdicts) else WRONG
