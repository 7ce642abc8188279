import re
import shutil
import subprocess
from itertools import pairwise

import nbformat
import pytest

from gcsa_lite import GcsaError
from gcsa_lite.classroom.handout import write_handout
from gcsa_lite.resources import NOTEBOOKS


def test_the_courses_handout_has_no_solutions_tests_or_outputs(gcsa, tmp_path):
    assert gcsa("handout", "--out", tmp_path).returncode == 0
    start, *lessons = sorted(tmp_path.glob("*.ipynb"))
    assert [path.name for path in lessons] == sorted(path.name for path in NOTEBOOKS.glob("*.ipynb"))
    for path, following in pairwise([start, *lessons, None]):
        links = re.findall(r"\]\((?!http)([^)#]+)", path.read_text(encoding="utf-8"))
        assert all((tmp_path / link).is_file() for link in links) and (not following or following.name in links)
    for path in lessons:
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
        text = "".join(cell.source for cell in notebook.cells)
        assert "Replace this line" in text
        assert "SOLUTION" not in text and "HIDDEN" not in text
        assert not [cell for cell in notebook.cells if "check(" in cell.source and "    strict=True,\n)" in cell.source]
        assert not any(cell.get("outputs") for cell in notebook.cells)


def test_an_instructors_handout_has_the_files_and_no_secret(own_source, tmp_path):
    write_handout(own_source, tmp_path)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert sorted(path.name for path in files) == ["two.txt", "week1.ipynb", "week2.ipynb"]
    assert not [path for path in files if b"secret" in path.read_bytes()]


def test_a_students_work_is_kept_and_a_lost_notebook_comes_back(own_source, tmp_path):
    write_handout(own_source, tmp_path)
    for name in ("week1.ipynb", "files/two.txt"):
        (tmp_path / name).write_text("mine")
    (tmp_path / "week2.ipynb").unlink()
    write_handout(own_source, tmp_path)
    assert (tmp_path / "week1.ipynb").read_text() == (tmp_path / "files" / "two.txt").read_text() == "mine"
    assert (tmp_path / "week2.ipynb").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("### END SOLUTION", "", "no end solution"),
        ("### END HIDDEN TESTS", "", "No end hidden"),
        ('"solution": true', '"solution": false', "non-solution cell"),
        ('"grade_id": "square"', '"grade_id": "double"', "Duplicate grade id: double"),
        ('"schema_version": 3', '"schema_version": 1', "schema"),
        ('"cells"', "cells", "not a valid notebook"),
    ],
)
def test_a_faulty_master_is_named_and_nothing_is_written(own_source, tmp_path, old, new, cause):
    master = shutil.copytree(own_source, tmp_path / "source") / "week1.ipynb"
    master.write_bytes(master.read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(GcsaError, match=f"week1.ipynb.*{cause}"):
        write_handout(master.parent, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_clouds_set_up_cell_does_nothing_on_a_laptop(own_source, tmp_path, monkeypatch):
    write_handout(own_source, tmp_path, cloud_source="a 'quoted' \\ source")
    cell, commands = nbformat.read(tmp_path / "week1.ipynb", as_version=4).cells[0].source, []

    def run(command, **_):
        commands.append(command)
        return subprocess.CompletedProcess(command, 0, b"")

    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    exec(cell, {})
    assert commands == []
    monkeypatch.setenv("KAGGLE_KERNEL_RUN_TYPE", "Interactive")
    exec(cell, {})
    assert commands[0][-3:] == ["--no-deps", "lazy-loader", "a 'quoted' \\ source"] and len(commands) == 2
