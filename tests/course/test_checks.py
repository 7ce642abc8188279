import sys
from unittest.mock import ANY

import numpy as np
import pytest

from gcsa_lite.course.checks import WrongAnswer, check


def as_in_a_notebook(source):
    exec(source, names := {"__name__": "__main__"})
    return names["f"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f(x): return x", "f([1]) gives [1], but should give [2]."),
        ("def f(x): return x[5]", "f([1]) raises IndexError"),
        ("def f(x): raise SystemExit", "raises SystemExit"),
        ("def f(x): print([2])", "add a `return`"),
        ("def f(x):\n while True: pass", "Does a loop never end?"),
        ("def f(x): return f(x)", "RecursionError"),
        ("from gcsa_lite.errors import first_line as f", "calls first_line"),
        ("import gcsa_lite\ndef f(x):\n try: gcsa_lite.errors.first_line(x)\n except: return [2]", "calls first_line"),
    ],
)
def test_a_fault_is_printed_and_raises_only_when_strict(source, message, capsys):
    answer, tracer = as_in_a_notebook(source), sys.gettrace()
    check(answer, ([1], [2]))
    assert message in capsys.readouterr().out
    with pytest.raises(WrongAnswer):
        check(answer, ([1], [2]), strict=True)
    assert sys.gettrace() is tracer


@pytest.mark.parametrize("result", [[[1, 0.5]], ((1.0, 0.5001),), np.array([[1, 0.5]]), [np.array([1, 0.5])]])
def test_the_kind_of_sequence_and_rounding_cost_nothing(result, capsys):
    check(lambda: result, ([(1, 0.5)],), strict=True)
    assert capsys.readouterr().out.startswith("✓")


@pytest.mark.parametrize("result", [ANY, [ANY, ANY], [1], [1, 0.5, 0], [1, float("nan")], [[1], [0.5]], "[1, 0.5]"])
def test_a_result_that_only_resembles_the_right_one_is_wrong(result):
    with pytest.raises(WrongAnswer):
        check(lambda: result, ([1, 0.5],), strict=True)


def test_an_answer_cannot_change_the_arguments_that_it_is_judged_by():
    def is_in(result, items):
        assert result in items

    with pytest.raises(WrongAnswer):
        check(lambda items: items.append(9) or 9, ([1], is_in), strict=True)
