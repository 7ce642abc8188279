"""How far a student has come, from what the checks printed in the saved notebooks.

It reads the files as plain JSON, since importing nbformat and nbgrader would take seconds.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gcsa_lite.charsets import read_text
from gcsa_lite.errors import GcsaError
from gcsa_lite.language import ENGLISH, LANGUAGES, Message, language_of, tr

# nbgrader's own stub raises, which would stop Run All.
STUB = Message("pass  # Replace this line with your code.")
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
            states, language = dict(_exercises(notebook["cells"])), max(language, language_of(notebook))
        except (ValueError, LookupError, TypeError, AttributeError):
            lines.append(Message("{}: not a notebook that can be read", path.name))
            continue
        if states:
            lines.append(Message("{}: {} of {} done", path.name, [*states.values()].count(DONE), len(states)))
            lines += [Message("  {:12}{}", state, name) for name, state in states.items()]
            every_state += states.values()
    shown = [state for state in STATES if state == DONE or state in every_state]
    counts = (tr("{} {}", every_state.count(state), state, language=language) for state in shown)
    lines.append(Message("In all: {}.", tr(", ", language=language).join(counts)))
    return "\n".join(tr(line, language=language) for line in lines)


def _exercises(cells: list[Any]) -> Iterator[tuple[str, str]]:
    answer = None
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        marks = cell["metadata"].get("nbgrader", {})
        if marks.get("solution"):
            answer = cell
        elif marks.get("grade") and answer:
            yield str(marks["grade_id"]), _state(answer, cell)


def _state(answer: Any, check: Any) -> str:
    printed = "".join("".join(output.get("text", "")) for output in check["outputs"])
    has_failed = "✗" in printed or any(output["output_type"] == "error" for output in check["outputs"])
    has_stub = any(tr(STUB, language=language) in "".join(answer["source"]) for language in LANGUAGES)
    # An answer that ran after its check may have changed since.
    if not check["execution_count"] or (answer["execution_count"] or 0) > check["execution_count"]:
        return UNTOUCHED if has_stub else UNCHECKED
    return DONE if not has_failed else UNTOUCHED if has_stub else WRONG
