import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_output
from nbgrader.utils import is_solution

from gcsa_lite.classroom.handout import for_readers
from gcsa_lite.classroom.notebooks import read_masters
from gcsa_lite.resources import NOTEBOOKS

MASTERS = read_masters(NOTEBOOKS)


@pytest.mark.parametrize("name", MASTERS)
def test_a_page_folds_its_solutions_and_has_no_hidden_test_bar_or_figure_without_alt_text(name):
    executed = nbformat.from_dict(MASTERS[name])
    executed.cells.append(new_code_cell("profile = 'injected'", metadata={"tags": ["injected-parameters"]}))
    executed.cells.append(new_code_cell("1", outputs=[new_output("stream", name="stderr", text="a frozen bar")]))
    page = for_readers(executed, name)
    text = nbformat.writes(page)
    assert not [word for word in ("SOLUTION", "HIDDEN", "marking examples", "injected", "a frozen bar") if word in text]
    folded = [cell for cell in page.cells if cell.source.startswith('<details class="solution">')]
    assert len(folded) == sum(map(is_solution, executed.cells))
    assert text.count("<img ") == text.count('alt=\\"Figure: ') >= 6 and "Figure: ." not in text
