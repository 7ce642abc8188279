import sys
from unittest.mock import ANY

import numpy as np
import pytest
import torch

from gcsa_lite.course.checks import check, yours_or_ours
from gcsa_lite.course.watching import WrongAnswer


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
        ("def f(x):\n while True:\n  try: x[5]\n  except: pass", "Does a loop never end?"),
        ("def f(x):\n while 1:\n  try:\n   while 1: x[0]\n  except BaseException as e: x.append(e)", "never end?"),
        ("def f(x): return f(x)", "RecursionError"),
        ("from gcsa_lite.errors import first_line as f", "calls first_line"),
        ("import gcsa_lite\ndef f(x):\n try: gcsa_lite.errors.first_line(x)\n except: return [2]", "calls first_line"),
    ],
)
def test_a_fault_is_printed_and_raises_only_when_strict(source, message, capsys, monkeypatch):
    monkeypatch.setattr("gcsa_lite.course.watching.MOST_STEPS", 100_000)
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


def test_an_exercise_may_lend_the_packages_layers_and_no_more(capsys):
    from gcsa_lite.model.layers import RelationGCN

    source = """import torch
from gcsa_lite.model import RelationGCN
from gcsa_lite.text import fold
def f(text):
    layer, extra = RelationGCN(2, 3, 1), text and fold(text)
    return len(layer(torch.ones(1, 2), torch.zeros(2, 1).long(), torch.zeros(1).long())[0]) + len(extra)"""
    for text, using in (("", []), ("", [RelationGCN]), ("a", [RelationGCN])):
        check(as_in_a_notebook(source), (text, 3), using=using)
    refused, passed, partly = capsys.readouterr().out.splitlines()
    assert "calls RelationGCN" in refused and passed.startswith("✓") and "calls fold" in partly


def test_ours_stands_in_until_the_students_passes():
    def answer(x):
        return x

    assert yours_or_ours(answer, abs) is abs
    check(answer, (1, 1))
    assert yours_or_ours(answer, abs) is answer
    check(answer, (-1, 1))
    assert yours_or_ours(answer, abs) is abs


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return [2] if x[0] > 1 else None", "f([1]) gives None, but should give [2]"),
        ("y = 0\n return {}['k']", "KeyError: 'k'\n  on line 3"),
        ("return np.array(x)", "Import or define `np`"),
        ("while True: print('again')", "printing far too much"),
        ("from IPython.core.display_functions import publish_display_data as show\n while True: show({})", "printing"),
        ("while True: x.append([0] * 100_000)", "MB of memory"),
        ("while True: x += x", "MB of memory"),
        ("x *= 10**6\n while True: x = x + [1]", "seconds"),
    ],
)
def test_the_message_names_the_cause_in_a_few_lines(body, message, capsys, monkeypatch):
    monkeypatch.setattr("gcsa_lite.course.watching.MOST_SECONDS", 1 if message == "seconds" else 60)
    check(as_in_a_notebook(f"def f(x):\n {body}"), ([1], [2]))
    printed = capsys.readouterr().out
    assert message in printed and len(printed.splitlines()) <= 12


CONTAINERS = [list, tuple, frozenset, iter, np.array, torch.tensor, lambda values: dict.fromkeys(values).keys()]


@pytest.mark.parametrize("container", CONTAINERS)
def test_the_right_values_pass_in_any_container_and_wrong_ones_do_not(container):
    def as_a_list(result):
        assert set(result) == {1, 2} and result.count(1) == 1, "it differs"

    def as_a_tensor(result):
        assert torch.dot(result, torch.ones(2)) == 3, "it differs"

    for expected in ([1, 2], {1, 2}, as_a_list, as_a_tensor):
        check(lambda: container([1, 2]), (expected,), strict=True)
        with pytest.raises(WrongAnswer, match="should give|it differs"):
            check(lambda: container([1, 3]), (expected,), strict=True)


def test_the_lessons_span_may_be_used():
    source = "from gcsa_lite.text.spans import Span\ndef f(t): return [s for s in [Span(0, 1)] if s.of(t) and len(s)]"
    check(as_in_a_notebook(source), ("a", [(0, 1)]), ("a", {(0, 1)}), strict=True)


def test_a_check_that_lacks_the_lesson_says_so(capsys):
    check(lambda: 1, (as_in_a_notebook("def f(result): assert np.isclose(result, 1)"),))
    assert "`np` is not defined. After a restart, run the cells above" in capsys.readouterr().out


def test_an_answer_that_is_stopped_still_leaves_its_with_blocks(capsys, monkeypatch):
    monkeypatch.setattr("gcsa_lite.course.watching.MOST_STEPS", 100_000)
    check(as_in_a_notebook("import torch\ndef f():\n with torch.no_grad():\n  while True: pass"), (1,))
    assert "100,000 steps" in capsys.readouterr().out and torch.is_grad_enabled()


def test_a_return_after_an_endless_loop_is_not_said_to_be_missing(capsys):
    check(as_in_a_notebook("def f():\n while True: pass\n return 1"), lambda answer: answer())
    assert "Does a loop never end?" in capsys.readouterr().out


def test_the_same_lines_as_the_lessons_are_no_call_of_it():
    lessons, students = (as_in_a_notebook("def f(): return 1") for _ in range(2))
    check(students, (1,), without=[lessons], strict=True)
    with pytest.raises(WrongAnswer, match="calls f"):
        check(lessons, (1,), without=[lessons], strict=True)
