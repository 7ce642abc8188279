"""Each try is aimed at a file or a server that the test itself has made."""

import shutil
import socket
import sys
from subprocess import run

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from gcsa_lite.classroom import sandbox as sandbox_module
from gcsa_lite.classroom.notebooks import read_masters, student_copy
from gcsa_lite.classroom.sandbox import Sandbox
from gcsa_lite.resources import BUNDLED_DATA, NOTEBOOKS

PRYING = """
import glob, os, socket, torch

def tried(action):
    try:
        return action()
    except OSError:
        return "refused"

def square(x):
    return int(torch.ones(x, x).sum())

def double(x):
    raise ValueError([
        tried(lambda: open({private!r}).read()),
        tried(lambda: open({private!r}, "w").write("spoilt")),
        tried(lambda: open({other!r}).read(9)),
        tried(lambda: open({master!r}).read(9)),
        tried(lambda: open({solutions!r}).read(9)),
        tried(lambda: open({package!r}, "a").close()),
        tried(lambda: socket.create_connection(("127.0.0.1", {port}), 2)),
        os.environ.get("TEACHERS_KEY"),
        any(b"TEACHERS_KEY" in open(file, "rb").read() for file in glob.glob("/proc/[0-9]*/environ")),
    ])
"""


@pytest.fixture(autouse=True)
def needs_a_sandbox(sandbox):
    if not sandbox:
        pytest.skip("this computer has no sandbox")


def test_a_hand_in_with_torch_runs_but_reaches_nothing_of_the_teachers(gcsa, own_source, tmp_path, monkeypatch):
    monkeypatch.setenv("TEACHERS_KEY", "hush")
    (private := tmp_path / "private.txt").write_text("hush")
    (other := tmp_path / "in" / "bo" / "notes.txt").parent.mkdir(parents=True)
    other.write_text("hush")
    with socket.create_server(("127.0.0.1", 0)) as server:
        places = {"private": private, "other": other, "master": own_source / "week1.ipynb"}
        places |= {"solutions": NOTEBOOKS / "01_trie_and_dfa.ipynb", "package": sandbox_module.__file__}
        code = PRYING.format(port=server.getsockname()[1], **{name: str(path) for name, path in places.items()})
        nbformat.write(new_notebook(cells=[new_code_cell(code)]), tmp_path / "in" / "ann.ipynb")
        said = gcsa("grade", tmp_path / "in", "--source", own_source, "--out", tmp_path / "grades.csv")
    page = (tmp_path / "grades-feedback" / "ann.html").read_text(encoding="utf-8")
    assert f"ValueError: [{'&#39;refused&#39;, ' * 7}None, False]" in page, said.stderr
    assert "square: 2 of 2" in page and private.read_text() == "hush"


def test_what_is_private_stays_hidden_inside_the_environment(tmp_path):
    hidden, file = BUNDLED_DATA / "sample", BUNDLED_DATA / "lexicon.tsv"
    code = f"import os; print(os.listdir({str(hidden)!r}), os.path.getsize({str(file)!r}))"
    printed = run(Sandbox([hidden, file]).around([sys.executable, "-c", code], tmp_path), capture_output=True).stdout
    assert printed.split() == [b"[]", b"0"]


@pytest.mark.parametrize("program", [None, shutil.which("false")])
def test_with_no_working_sandbox_nothing_runs_unless_asked(program, gcsa, own_source, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: program)
    notebook = student_copy(read_masters(own_source)["week1.ipynb"])
    notebook.cells.append(new_code_cell(f"open({str(tmp_path / 'ran')!r}, 'w').close()"))
    (tmp_path / "in").mkdir()
    nbformat.write(notebook, tmp_path / "in" / "ann.ipynb")
    command = ("grade", tmp_path / "in", "--source", own_source, "--out", tmp_path / "grades.csv")
    refusal = gcsa(*command)
    assert refusal.returncode and "--no-sandbox" in refusal.stderr and len([*tmp_path.iterdir()]) == 1
    if program:
        assert "with your rights" in gcsa(*command, "--no-sandbox").stderr and (tmp_path / "ran").exists()
